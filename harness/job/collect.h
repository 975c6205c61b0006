#pragma once

#include "harness/job/run_state.h"
#include "results_db/rows.h"

namespace mlbench {

/// Reads a run's logs and telemetry into the rows that index it.
RunRecord collect(const RunState& run);

}  // namespace mlbench
