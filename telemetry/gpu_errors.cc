#include "telemetry/gpu.h"

namespace mlbench::telemetry {
namespace {

constexpr int kCorrected = 0;
constexpr int kUncorrected = 1;
constexpr int kSinceDriverLoaded = 0;

/// Xid errors come as events, which the driver queues for those who have asked.
class XidQueue {
 public:
  explicit XidQueue(Gpu gpu) : gpu_(std::move(gpu)) {
    constexpr unsigned long long kXidEvents = 0x8;
    events_ = gpu_.nvml->get<void*>("nvmlEventSetCreate").value_or(nullptr);
    listening_ = events_ != nullptr &&
                 gpu_.nvml->call("nvmlDeviceRegisterEvents", gpu_.device, kXidEvents, events_);
  }
  XidQueue(const XidQueue&) = delete;
  XidQueue& operator=(const XidQueue&) = delete;
  ~XidQueue() {
    if (events_ != nullptr) gpu_.nvml->call("nvmlEventSetFree", events_);
  }

  Reading count() {
    constexpr int kMostAtOnce = 1000;
    if (!listening_) return std::nullopt;
    Event event{};
    for (int i = 0; i < kMostAtOnce && next(event); ++i) {
      ++count_;
      last_code_ = event.code;
    }
    return count_;
  }

  Reading last_code() const { return last_code_; }

 private:
  struct Event {
    Nvml::Device device;
    unsigned long long type;
    unsigned long long code;
    unsigned instances[2];
  };

  bool next(Event& event) const {
    return gpu_.nvml->call("nvmlEventSetWait_v2", events_, &event, /*timeout_ms=*/0U);
  }

  Gpu gpu_;
  void* events_ = nullptr;
  bool listening_ = false;
  int count_ = 0;
  Reading last_code_;
};

Reading remapped_rows(const Gpu& gpu) {
  unsigned corrected = 0;
  unsigned uncorrected = 0;
  unsigned pending = 0;
  unsigned failed = 0;
  const bool known = gpu.nvml->call("nvmlDeviceGetRemappedRows", gpu.device, &corrected,
                                    &uncorrected, &pending, &failed);
  return known ? Reading(corrected + uncorrected) : std::nullopt;
}

}  // namespace

std::vector<Sensor> gpu_error_sensors(const Gpu& gpu) {
  const auto ecc = [gpu](int kind) {
    return [gpu, kind] {
      return gpu.number<unsigned long long>("nvmlDeviceGetTotalEccErrors", kind,
                                            kSinceDriverLoaded);
    };
  };
  return {
      {{"gpu_ecc_corrected_errors", gpu.index, "Memory errors that ECC corrected", true},
       ecc(kCorrected)},
      {{"gpu_ecc_uncorrected_errors", gpu.index, "Memory errors that ECC could not correct", true},
       ecc(kUncorrected)},
      {{"gpu_remapped_rows", gpu.index, "Rows of memory that were replaced by spares", true},
       [gpu] { return remapped_rows(gpu); }}};
}

std::vector<Sensor> gpu_xid_sensors(const Gpu& gpu) {
  const auto xids = std::make_shared<XidQueue>(gpu);
  return {{{"gpu_xid_errors", gpu.index, "Xid errors since the monitor began", true},
           [xids] { return xids->count(); }},
          {{"gpu_last_xid", gpu.index, "Number of the latest Xid error"},
           [xids] { return xids->last_code(); }}};
}

}  // namespace mlbench::telemetry
