#pragma once

#include "harness/job/run_state.h"
#include "mllog/summary.h"
#include "results_db/rows.h"
#include "telemetry/energy.h"

namespace mlbench {

/// On the common clock: the timed part of an attempt if its log has one, and otherwise all of it. A
/// replayed log's times lie outside the attempt, and are no use here.
telemetry::Window window_of(const Attempt& attempt, const mllog::Summary& log);

/// One for each node that the job has run on.
std::vector<Path> sample_files(const RunDirectory& run, int job);

/// The energy that the run's nodes used in each window. It reads all their samples.
std::vector<telemetry::Energy> measure_energy(const RunState& run,
                                              const std::vector<telemetry::Window>& windows);

/// Adds the nodes' facts and, for each attempt, its energy and a summary of the samples in its
/// window.
void collect_telemetry(const RunState& run, const std::vector<telemetry::Window>& windows,
                       RunRecord& record);

}  // namespace mlbench
