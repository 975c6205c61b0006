#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace mlbench::telemetry {

/// NVML, loaded at run time, since a program linked to it cannot start without a driver. Functions
/// are called by name against its stable ABI, so building needs no NVIDIA header.
class Nvml {
 public:
  using Device = struct NvmlDevice*;

  /// Null where there is no driver.
  static std::unique_ptr<Nvml> load();
  Nvml(const Nvml&) = delete;
  Nvml& operator=(const Nvml&) = delete;
  ~Nvml();

  /// In NVML's order, with null for a GPU that does not answer.
  std::vector<Device> devices() const;
  /// The indices of the GPUs that CUDA would see, in its order. A GPU is there once for each of its
  /// MIG instances that $CUDA_VISIBLE_DEVICES names.
  std::vector<int> visible_indices() const;

  /// Calls `function(arguments..., Result*)`. Nothing if the driver lacks it or it fails.
  template <typename Result, typename... Arguments>
  std::optional<Result> get(const char* function, Arguments... arguments) const {
    Result result{};
    if (!call(function, arguments..., &result)) return std::nullopt;
    return result;
  }

  /// Calls `function(arguments..., char*, size)`.
  template <typename... Arguments>
  std::optional<std::string> get_text(const char* function, Arguments... arguments) const {
    constexpr unsigned kSize = 256;
    char text[kSize + 1] = {};
    if (!call(function, arguments..., +text, kSize)) return std::nullopt;
    return text;
  }

  /// False if the driver lacks the function or it fails.
  template <typename... Arguments>
  bool call(const char* function, Arguments... arguments) const {
    const auto entry = reinterpret_cast<int (*)(Arguments...)>(find(function));
    return entry != nullptr && entry(arguments...) == 0;
  }

  /// One of the NVML_FI_ values. `scope` is a link's number, where the field has one for each.
  std::optional<double> field(Device gpu, unsigned id, unsigned scope = 0) const;

  /// From nvml.h, as are the other layouts and constants in this folder.
  struct Memory {
    unsigned long long total;
    unsigned long long free;
    unsigned long long used;
  };

 private:
  explicit Nvml(void* library) : library_(library) {}
  void* find(const char* function) const;

  void* library_;
};

}  // namespace mlbench::telemetry
