#include "harness/job/collect_telemetry.h"

#include <functional>

namespace mlbench {
namespace {

using telemetry::Energy;
using telemetry::NodeSummary;
using telemetry::Window;

/// Summarises one node after another, so that memory does not grow with the samples.
std::vector<Energy> summarize_nodes(const RunState& run, const std::vector<Window>& windows,
                                    const Strings& wanted,
                                    const std::function<void(const NodeSummary&)>& on_node) {
  const LaunchSettings launch = run.plan.launch_settings();
  std::vector sums(windows.size(), telemetry::EnergySum(launch.nodes, launch.gpus_per_node));
  for (const Job& job : run.jobs) {
    for (const Path& file : sample_files(run.directory, job.index)) {
      const NodeSummary node = telemetry::summarize_samples(file, windows, wanted);
      for (size_t i = 0; i < windows.size(); ++i) sums[i].add(node, i);
      on_node(node);
    }
  }
  std::vector<Energy> energies(windows.size());
  for (size_t i = 0; i < windows.size(); ++i) energies[i] = sums[i].total();
  return energies;
}

void add_node(const NodeSummary& node, RunRecord& record) {
  for (const auto& [name, value] : node.facts) {
    record.provenance.push_back({node.node, name, value});
  }
  for (size_t i = 0; i < node.windows.size(); ++i) {
    for (const telemetry::SeriesSummary& one : node.windows[i]) {
      if (!one.mean && !one.increase) continue;
      record.attempts[i].telemetry.push_back({node.node, one.series.device, one.series.name,
                                              one.samples, one.minimum, one.mean, one.maximum,
                                              one.increase});
    }
  }
}

}  // namespace

Window window_of(const Attempt& attempt, const mllog::Summary& log) {
  constexpr double kClockSlackMs = 60'000;
  Window window{static_cast<double>(attempt.started_ms),
                static_cast<double>(attempt.finished_ms.value_or(attempt.started_ms))};
  if (log.seconds() && *log.start_ms > window.begin_ms - kClockSlackMs) {
    window = {*log.start_ms, *log.stop_ms};
  }
  return {window.begin_ms - attempt.clock_offset_ms, window.end_ms - attempt.clock_offset_ms};
}

std::vector<Path> sample_files(const RunDirectory& run, int job) {
  std::vector<Path> files = list_folder(run.telemetry_folder(job));
  std::erase_if(files, [](const Path& file) { return file.extension() != ".csv"; });
  return files;
}

std::vector<Energy> measure_energy(const RunState& run, const std::vector<Window>& windows) {
  return summarize_nodes(run, windows, telemetry::energy_series(), [](const NodeSummary&) {});
}

void collect_telemetry(const RunState& run, const std::vector<Window>& windows, RunRecord& record) {
  const std::vector<Energy> energies =
      summarize_nodes(run, windows, {}, [&](const NodeSummary& node) { add_node(node, record); });
  for (size_t i = 0; i < windows.size(); ++i) {
    const auto store = [&](std::string_view name, telemetry::Reading joules) {
      if (joules) record.attempts[i].metrics[std::string(name)] = joules;
    };
    store(telemetry::kNodeEnergyMetric, energies[i].nodes);
    store(telemetry::kGpuEnergyMetric, energies[i].gpus);
    store(telemetry::kCpuEnergyMetric, energies[i].cpus);
  }
}

}  // namespace mlbench
