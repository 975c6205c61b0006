#pragma once

#include "harness/checks/metric.h"
#include "harness/checks/rules.h"

namespace mlbench::checks {

/// Holds each value against its reference and its limits. `if_absent` is the outcome of those
/// whose metric was not logged.
std::vector<Check> check_bounds(const std::vector<Metric>& metrics, const Rules& rules,
                                Outcome if_absent);

}  // namespace mlbench::checks
