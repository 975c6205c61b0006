#pragma once

#include "harness/job/run_state.h"
#include "mllog/summary.h"
#include "results_db/rows.h"
#include "telemetry/summary.h"

namespace mlbench {

/// The timed part of an attempt if its log has one, and otherwise all of it. A replayed log's times
/// lie outside the attempt, and are no use here.
telemetry::Window window_of(const Attempt& attempt, const mllog::Summary& log);

/// Adds the nodes' facts and, for each attempt, a summary of the samples in its window.
void collect_telemetry(const RunState& run, const std::vector<telemetry::Window>& windows,
                       RunRecord& record);

}  // namespace mlbench
