#pragma once

#include <string>
#include <string_view>

#include "mllog/value.h"

namespace mlbench::mllog {

/// What marks a record within a line of a log.
inline constexpr std::string_view kToken = ":::MLLOG";

/// Keys of our own, which any workload may log. MLPerf's tools ignore them.
inline constexpr std::string_view kCaveatKey = "mlbench_caveat";          ///< "synthetic data"
inline constexpr std::string_view kErrorKey = "mlbench_error";            ///< Why the run failed.
inline constexpr std::string_view kProvenanceKey = "mlbench_provenance";  ///< {"nccl": "2.28.3"}
/// One measurement: {"name", "value", "unit", "better"}, and where it was made: "node", "peer",
/// "gpu".
inline constexpr std::string_view kMetricKey = "mlbench_metric";
/// What should be alike on all nodes: {"name", "value", "node"} and perhaps "gpu".
inline constexpr std::string_view kFactKey = "mlbench_fact";
/// What could not be tried here: {"name", "reason"} and perhaps "node".
inline constexpr std::string_view kSkipKey = "mlbench_skip";
/// A rank's own time in a step: {"rank", "node", "compute_ms", "input_wait_ms"} and perhaps
/// "gpu_uuid".
inline constexpr std::string_view kRankKey = "mlbench_rank";
/// Vendors' key for an object of running figures, such as throughput.
inline constexpr std::string_view kStatsKey = "tracked_stats";

struct Record {
  double time_ms = 0;
  std::string key;
  Value value;
  Value metadata;
};

}  // namespace mlbench::mllog
