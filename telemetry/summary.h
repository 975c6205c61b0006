#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "telemetry/source.h"

namespace mlbench::telemetry {

/// A span of time on the common clock: a node's time less its clock offset.
struct Window {
  double begin_ms;
  double end_ms;
};

/// One series within one window.
struct SeriesSummary {
  Series series;
  int64_t samples = 0;
  Reading minimum;  ///< These three are for gauges.
  Reading mean;
  Reading maximum;
  /// For counters: the growth. Absent unless samples cover the whole window and the counter never
  /// fell in it.
  Reading increase;
  /// For gauges: the sum of each reading times the seconds since the one before, which is MLPerf's
  /// way from watts to joules. Absent unless readings cover the whole window without a long gap.
  Reading integral;
};

struct NodeSummary {
  std::string node;
  Facts facts;
  std::vector<Series> series;  ///< All that the node was asked for, even those that never answered.
  /// For each window, the series that have something to say about it.
  std::vector<std::vector<SeriesSummary>> windows;
};

/// `wanted` is as for read_samples().
NodeSummary summarize_samples(const Path& file, const std::vector<Window>& windows,
                              const Strings& wanted = {});

}  // namespace mlbench::telemetry
