#pragma once

#include "harness/checks/metric.h"
#include "harness/checks/rules.h"

namespace mlbench::checks {

/// Compares each metric's nodes, GPUs or links with each other, by median and median absolute
/// deviation. A mean and a standard deviation would not do: among eight values, none can lie three
/// of those from the mean.
std::vector<Check> check_outliers(const std::vector<Metric>& metrics, const OutlierRule& rule);

}  // namespace mlbench::checks
