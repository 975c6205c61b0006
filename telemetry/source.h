#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "support/files.h"
#include "support/text.h"

namespace mlbench::telemetry {

/// One measured quantity of one device. docs/telemetry.md lists them.
struct Series {
  std::string name;    ///< Ends in its unit, as Prometheus likes it: "gpu_power_watts".
  std::string device;  ///< A GPU's index, "eth0", "mlx5_0:1"; empty for the node.
  std::string help;
  bool counter = false;  ///< It only grows, so its changes matter rather than its values.

  bool of_gpu() const { return name.starts_with("gpu_"); }
};

/// A sensor that did not answer is absent, never zero.
using Reading = std::optional<double>;

/// What does not change during a job: models, versions, sizes.
using Facts = std::map<std::string, std::string>;

/// Sensors that answer or hang together. Any call may block for good; Sampler copes with that.
class Source {
 public:
  virtual ~Source() = default;
  virtual std::vector<Series> series() const = 0;
  virtual Facts facts() const = 0;
  /// One reading for each series, in order.
  virtual std::vector<Reading> sample() = 0;
};

/// None where the node lacks such hardware.
using Sources = std::vector<std::shared_ptr<Source>>;

struct SourceSettings {
  Strings kinds = {"cpu", "memory", "gpu", "disk", "network", "infiniband", "rapl", "hwmon"};
  /// How many of the visible GPUs are the job's; absent, all. With 0, those that
  /// $CUDA_VISIBLE_DEVICES names, if it is set.
  std::optional<int> gpus;
  std::string power_command;   ///< A shell line that prints the node's watts.
  std::string energy_command;  ///< One that prints its count of joules.
  Path proc = "/proc";
  Path sys = sys_folder();

  /// $MLBENCH_SYS_FOLDER, else /sys.
  static Path sys_folder();
};

Sources make_cpu_sources(const SourceSettings& settings);
Sources make_memory_sources(const SourceSettings& settings);
Sources make_gpu_sources(const SourceSettings& settings);
Sources make_disk_sources(const SourceSettings& settings);
Sources make_network_sources(const SourceSettings& settings);
Sources make_infiniband_sources(const SourceSettings& settings);
Sources make_rapl_sources(const SourceSettings& settings);
Sources make_hwmon_sources(const SourceSettings& settings);
Sources make_ipmi_sources(const SourceSettings& settings);
Sources make_command_sources(const SourceSettings& settings);

/// The GPUs that a CUDA program started now would see.
struct VisibleGpus {
  int count = 0;
  std::optional<double> memory_bytes;  ///< Of the largest, so that nothing that fits is refused.
};

VisibleGpus detect_gpus();

}  // namespace mlbench::telemetry
