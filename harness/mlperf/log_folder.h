#pragma once

#include <vector>

#include "harness/mlperf/result_set.h"
#include "harness/mlperf/run_logs.h"

namespace mlbench::mlperf {

/// A set for each benchmark that the folder has logs of, with its scaling factor and power.
std::vector<ResultSet> read_log_folder(const LogFolder& folder, const ScoringRules& rules);

}  // namespace mlbench::mlperf
