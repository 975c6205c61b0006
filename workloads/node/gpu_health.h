#pragma once

#include "telemetry/sampler.h"
#include "workloads/common/check_program.h"

namespace mlbench::node {

/// Watches the driver's word on the GPUs that this rank sees: Xid errors, memory errors that could
/// not be corrected, and slowdowns for heat or by the hardware. A power cap is usual under load.
class GpuHealth {
 public:
  /// Notes a skip for what cannot be watched.
  explicit GpuHealth(Check& check);

  /// Begins a look in the background, so that it sees the GPUs under load.
  void ask() { sampler_.ask(); }
  /// Notes as faults what the looks so far have shown, and returns whether there was any.
  bool report();

 private:
  std::optional<std::string> trouble_in(const telemetry::Sample& sample, size_t column) const;
  telemetry::Reading reading_of(const telemetry::Sample& sample, std::string_view name,
                                const std::string& gpu) const;

  Check& check_;
  telemetry::Sampler sampler_;
  telemetry::Sample at_start_;
};

}  // namespace mlbench::node
