#pragma once

#include <map>
#include <optional>
#include <string>

#include "harness/checks/check.h"
#include "harness/checks/pattern.h"
#include "harness/config/settings.h"

namespace mlbench::checks {

/// Where a metric that a benchmark declares is to be found.
struct MetricRule {
  std::optional<Pattern> pattern;
  std::string mllog;
  std::string unit;
  Better better = Better::kHigher;
  std::string take;  ///< Empty: the last.
};

using ByName = std::map<std::string, double>;

struct OutlierRule {
  bool enabled = true;
  double sigmas = 0;
  double floor = 0;
  ByName floors;
  Strings ignored;
};

/// A run's `checks` keys. Percentages are fractions here.
struct Rules {
  std::map<std::string, Pattern> required;
  std::map<std::string, Pattern> forbidden;
  std::map<std::string, MetricRule> metrics;
  ByName references;
  double tolerance = 0;
  ByName tolerances;
  ByName minimum;
  ByName maximum;
  OutlierRule outliers;
  Strings ignored_facts;

  /// Whether any line of a log may matter, and not only its records.
  bool has_patterns() const;
};

/// Throws InputError, at the value's origin, for a rule that cannot be applied.
Rules rules_of(const Settings& settings);

/// The value of the name itself, or else of the longest glob that matches it.
std::optional<double> value_for(const ByName& globs, const std::string& name);

}  // namespace mlbench::checks
