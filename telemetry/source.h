#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "support/files.h"

namespace mlbench::telemetry {

/// One measured quantity of one device.
struct Series {
  std::string name;    ///< Ends in its unit, as Prometheus likes it: "gpu_power_watts".
  std::string device;  ///< A GPU's index; empty for the node.
  std::string help;
  bool counter = false;  ///< It only grows, so its changes matter rather than its values.
};

/// A sensor that did not answer is absent, never zero.
using Reading = std::optional<double>;

/// What does not change during a job: models, versions, sizes.
using Facts = std::map<std::string, std::string>;

class Source {
 public:
  virtual ~Source() = default;
  virtual std::vector<Series> series() const = 0;
  virtual Facts facts() const = 0;
  /// One reading for each series, in order.
  virtual std::vector<Reading> sample() = 0;
};

std::unique_ptr<Source> make_cpu_source(const Path& proc = "/proc");
std::unique_ptr<Source> make_memory_source(const Path& proc = "/proc");
/// Has no series where there is no NVIDIA driver.
std::unique_ptr<Source> make_gpu_source();

/// The GPUs that a CUDA program started now would see.
struct VisibleGpus {
  int count = 0;
  std::optional<double> memory_bytes;  ///< Of the largest, so that nothing that fits is refused.
};

VisibleGpus detect_gpus();

}  // namespace mlbench::telemetry
