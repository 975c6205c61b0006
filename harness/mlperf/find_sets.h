#pragma once

#include <vector>

#include "harness/job/run_state.h"
#include "harness/mlperf/result_set.h"

namespace mlbench::mlperf {

/// Other programs write a `plan.json` too, so a run also needs its `jobs/`.
bool is_run_directory(const Path& folder);

/// The sets in some logs, folders, run directories and trees of those. Logs that are named one by
/// one form a set with those of the same folder. Throws InputError for a path that holds none.
std::vector<ResultSet> find_sets(const std::vector<Path>& paths, const ScoringRules& rules);

/// The set of a run directory: its own `result_<i>.txt`, with what its records say of each.
ResultSet read_run(const RunState& run, const ScoringRules& rules);

}  // namespace mlbench::mlperf
