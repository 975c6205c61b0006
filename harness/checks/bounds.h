#pragma once

#include "harness/checks/metric.h"
#include "harness/checks/rules.h"

namespace mlbench::checks {

/// Sets each measurement's `peak` to the peak rate of its GPU or link, if that is known.
void add_peaks(std::vector<Measurement>& measurements);

/// Throws InputError if a key of `checks.peaks.shares` matches no metric that has a peak rate. Such
/// a key would leave the metric with the built-in minimum, which may be far lower.
void validate_peak_shares(const Settings& settings);

/// Checks each value against its reference and its limits. A value with neither a reference nor a
/// minimum is checked against its hardware's peak rate. `if_absent` is the outcome of a reference
/// or limit whose metric was not logged.
std::vector<Check> check_bounds(const std::vector<Metric>& metrics, const Rules& rules,
                                Outcome if_absent);

}  // namespace mlbench::checks
