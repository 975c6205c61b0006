#pragma once

#include <map>

#include "telemetry/metric.h"

namespace mlbench::metrics {

struct Point {
  int64_t time_ms;
  double value;
};

/// Gathers series for an OpenMetrics text. The format wants each family in one piece, so they wait
/// in temporary files, one for each.
class OpenMetrics {
 public:
  /// The metric's own value is ignored, as is a point that is no later than the one before.
  void add(const telemetry::Metric& metric, const std::vector<Point>& points);
  void write(const File& output) const;

 private:
  std::map<std::string, File> families_;
};

}  // namespace mlbench::metrics
