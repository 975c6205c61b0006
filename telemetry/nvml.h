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

 private:
  explicit Nvml(void* library) : library_(library) {}
  void* find(const char* function) const;

  template <typename... Arguments>
  bool call(const char* function, Arguments... arguments) const {
    const auto entry = reinterpret_cast<int (*)(Arguments...)>(find(function));
    return entry != nullptr && entry(arguments...) == 0;
  }

  void* library_;
};

}  // namespace mlbench::telemetry
