#include "harness/mlperf/measured_energy.h"

#include "harness/job/collect_telemetry.h"
#include "support/error.h"

namespace mlbench::mlperf {
namespace {

const Attempt* attempt_of(const RunState& run, const LoggedRun& logged) {
  for (int trial = 0; trial < run.plan.trials(); ++trial) {
    if (run.directory.result_file(trial) == logged.file) return run.newest_attempt(trial);
  }
  return nullptr;
}

bool take_energy(ResultSet& set, std::optional<double> Measurement::*part, std::string_view cover) {
  bool taken = false;
  for (LoggedRun& run : set.runs) {
    const std::optional<double> joules = run.measurement.*part;
    if (!joules) continue;
    run.watts = *joules / run.log.seconds().value();
    run.watts_cover = cover;
    taken = true;
  }
  return taken;
}

}  // namespace

void measure_runs(const RunState& run, ResultSet& set) try {
  if (fs::is_directory(run.directory.path() / "power")) return;
  std::vector<Measurement*> measurements;
  std::vector<telemetry::Window> windows;
  for (LoggedRun& logged : set.runs) {
    const Attempt* attempt = attempt_of(run, logged);
    if (attempt == nullptr || !logged.log.seconds()) continue;
    const double offset_ms = attempt->clock_offset_ms;
    logged.measurement = {sample_files(run.directory, attempt->job), offset_ms};
    measurements.push_back(&logged.measurement);
    windows.push_back({*logged.log.start_ms - offset_ms, *logged.log.stop_ms - offset_ms});
  }
  if (windows.empty()) return;
  const std::vector<telemetry::Energy> energies = measure_energy(run, windows);
  for (size_t i = 0; i < energies.size(); ++i) {
    measurements[i]->node_joules = energies[i].nodes;
    measurements[i]->gpu_joules = energies[i].gpus;
  }
} catch (const InputError& error) {
  set.warnings.push_back(fmt::format("there is no energy: {}", error.what()));
}

bool take_node_energy(ResultSet& set) {
  return take_energy(set, &Measurement::node_joules, kCoversNodes);
}

bool take_gpu_energy(ResultSet& set) {
  return take_energy(set, &Measurement::gpu_joules, kCoversGpus);
}

}  // namespace mlbench::mlperf
