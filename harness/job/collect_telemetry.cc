#include "harness/job/collect_telemetry.h"

namespace mlbench {
namespace {

void add_telemetry(const Path& file, const std::vector<telemetry::Window>& windows,
                   RunRecord& record) {
  const telemetry::NodeSummary node = telemetry::summarize_samples(file, windows);
  for (const auto& [name, value] : node.facts)
    record.provenance.push_back({node.node, name, value});
  for (size_t i = 0; i < windows.size(); ++i) {
    for (const telemetry::SeriesSummary& one : node.windows[i]) {
      record.attempts[i].telemetry.push_back({node.node, one.series.device, one.series.name,
                                              one.samples, one.minimum, one.mean, one.maximum,
                                              one.increase});
    }
  }
}

}  // namespace

telemetry::Window window_of(const Attempt& attempt, const mllog::Summary& log) {
  constexpr double kClockSlackMs = 60'000;
  telemetry::Window window{static_cast<double>(attempt.started_ms),
                           static_cast<double>(attempt.finished_ms.value_or(attempt.started_ms))};
  if (log.seconds() && *log.start_ms > window.begin_ms - kClockSlackMs) {
    window = {*log.start_ms, *log.stop_ms};
  }
  return {window.begin_ms - attempt.clock_offset_ms, window.end_ms - attempt.clock_offset_ms};
}

void collect_telemetry(const RunState& run, const std::vector<telemetry::Window>& windows,
                       RunRecord& record) {
  for (const Job& job : run.jobs) {
    for (const Path& file : list_folder(run.directory.telemetry_folder(job.index))) {
      if (file.extension() == ".csv") add_telemetry(file, windows, record);
    }
  }
}

}  // namespace mlbench
