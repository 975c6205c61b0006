#pragma once

#include <string_view>

#include "telemetry/summary.h"

namespace mlbench::telemetry {

/// The names under which an attempt's energy is stored among its metrics.
inline constexpr std::string_view kNodeEnergyMetric = "energy_nodes_joules";
inline constexpr std::string_view kGpuEnergyMetric = "energy_gpus_joules";
inline constexpr std::string_view kCpuEnergyMetric = "energy_cpus_joules";

/// Joules, by what they cover.
struct Energy {
  Reading nodes;  ///< Everything in them.
  Reading gpus;
  Reading cpus;  ///< Packages and their memory, by RAPL.
};

/// The series that energy comes from.
const Strings& energy_series();

/// Adds up the energy of a job's nodes within one window. A part of the sum is no sum, so a figure
/// is absent unless every node and every device has it for the whole window.
class EnergySum {
 public:
  /// With `gpus_per_node` 0, a node has as many as it says.
  EnergySum(int nodes, int gpus_per_node) : nodes_(nodes), gpus_per_node_(gpus_per_node) {}

  /// A node that was not sampled in the window is not of the job, and is ignored.
  void add(const NodeSummary& node, size_t window);
  Energy total() const { return added_ > 0 && added_ == nodes_ ? sum_ : Energy(); }

 private:
  int nodes_;
  int gpus_per_node_;
  int added_ = 0;
  Energy sum_{0, 0, 0};
};

}  // namespace mlbench::telemetry
