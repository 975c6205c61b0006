#pragma once

// Reads configs/checks/metrics.yaml, whose header explains each field.

#include <map>
#include <optional>
#include <string>

#include "harness/checks/rules.h"

namespace mlbench::checks {

struct KnownMetric {
  int position = 0;  ///< The metric's index in the file. Reports list metrics in this order.
  std::string peak_table;
  ByName measured;
  std::optional<double> least;
  ByName least_on;
  ByName needs;
  /// The metric's title in a report's headline figures, for each `scope` of a run.
  std::map<std::string, std::string> headline;
  std::string advice;
};

/// Looks up a metric in metrics.yaml, and returns a blank entry if it is not there. Throws
/// InputError if the file is damaged.
const KnownMetric& known_metric(const std::string& name);

/// The names and globs in metrics.yaml of the metrics that have a peak rate.
Strings metrics_with_peaks();

}  // namespace mlbench::checks
