#pragma once

#include <map>

#include "harness/checks/check.h"

namespace mlbench::checks {

/// All the values of one name.
struct Metric {
  std::string name;
  std::string unit;
  Better better = Better::kHigher;
  std::map<Place, double> values;

  double median() const;
  /// From the lowest.
  std::vector<double> sorted() const;
};

/// In the order of first appearance. A place that was measured several times has its median.
std::vector<Metric> group_by_name(const std::vector<Measurement>& measurements);

/// By how much `value` is worse than `target`; negative if it is better.
double shortfall(double value, double target, Better better);

}  // namespace mlbench::checks
