#include "harness/checks/bounds.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace mlbench::checks {
namespace {

struct Bound {
  const char* kind;
  double target = 0;
  Better better = Better::kHigher;
  double slack = 0;
  std::string description;
};

/// The worst value comes first, to be the example of those that pass.
void hold_against(const Metric& metric, const Bound& bound, std::vector<Check>& checks) {
  std::vector<std::pair<Place, double>> values(metric.values.begin(), metric.values.end());
  const auto miss = [&](double value) { return shortfall(value, bound.target, bound.better); };
  std::stable_sort(values.begin(), values.end(),
                   [&](const auto& a, const auto& b) { return miss(a.second) > miss(b.second); });
  for (const auto& [place, value] : values) {
    const bool holds = miss(value) <= bound.slack;
    checks.push_back(
        {bound.kind, metric.name, holds ? Outcome::kPassed : Outcome::kFailed, place,
         fmt::format("{}{}; {}", format_figure(value, metric.unit),
                     holds && values.size() > 1 ? " at worst" : "", bound.description)});
  }
}

std::vector<Bound> bounds_of(const Metric& metric, const Rules& rules) {
  std::vector<Bound> bounds;
  if (const auto found = rules.references.find(metric.name); found != rules.references.end()) {
    const double share = value_for(rules.tolerances, metric.name).value_or(rules.tolerance);
    const char* side = metric.better == Better::kHigher  ? "-"
                       : metric.better == Better::kLower ? "+"
                                                         : "±";
    // A value that is exactly at the tolerance must not fail by rounding.
    bounds.push_back(
        {"reference", found->second, metric.better, share * std::abs(found->second) * (1 + 1e-9),
         fmt::format("reference {} {}{:g}%", format_figure(found->second), side, share * 100)});
  }
  if (const auto found = rules.minimum.find(metric.name); found != rules.minimum.end()) {
    bounds.push_back(
        {"limit", found->second, Better::kHigher, 0, fmt::format("minimum {}", found->second)});
  }
  if (const auto found = rules.maximum.find(metric.name); found != rules.maximum.end()) {
    bounds.push_back(
        {"limit", found->second, Better::kLower, 0, fmt::format("maximum {}", found->second)});
  }
  return bounds;
}

}  // namespace

std::vector<Check> check_bounds(const std::vector<Metric>& metrics, const Rules& rules,
                                Outcome if_absent) {
  std::vector<Check> checks;
  Strings logged;
  Strings unbounded;
  for (const Metric& metric : metrics) {
    const std::vector<Bound> bounds = bounds_of(metric, rules);
    for (const Bound& bound : bounds) hold_against(metric, bound, checks);
    logged.push_back(metric.name);
    if (bounds.empty()) unbounded.push_back(metric.name);
  }
  for (const ByName* wanted : {&rules.references, &rules.minimum, &rules.maximum}) {
    for (const auto& [name, value] : *wanted) {
      if (contains(logged, name)) continue;
      checks.push_back({wanted == &rules.references ? "reference" : "limit",
                        name,
                        if_absent,
                        {},
                        "no such metric was logged" + did_you_mean(name, unbounded)});
    }
  }
  if (!unbounded.empty()) {
    const std::string which =
        unbounded.size() == 1 ? unbounded[0] : count_of(std::ssize(unbounded), "metric");
    checks.push_back({"reference", "", Outcome::kSkipped, {}, "this system has none for " + which});
  }
  return checks;
}

}  // namespace mlbench::checks
