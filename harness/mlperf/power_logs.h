#pragma once

#include "harness/mlperf/result_set.h"

namespace mlbench::mlperf {

/// Writes `power/result_<i>/node_<j>.txt` below `folder` from each run's samples of whole-node
/// power, which must cover it. Warns if they are too sparse for MLPerf's rules.
void write_power_logs(const ResultSet& set, const Path& folder);

}  // namespace mlbench::mlperf
