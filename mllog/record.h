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
/// Vendors' key for an object of running figures, such as throughput.
inline constexpr std::string_view kStatsKey = "tracked_stats";

struct Record {
  double time_ms = 0;
  std::string key;
  Value value;
  Value metadata;
};

}  // namespace mlbench::mllog
