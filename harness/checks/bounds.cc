#include "harness/checks/bounds.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "harness/checks/known_metrics.h"
#include "harness/checks/peaks.h"

namespace mlbench::checks {
namespace {

struct Bound {
  const char* kind;
  double target = 0;
  Better better = Better::kHigher;
  double slack = 0;
  std::string description;
};

/// Checks a metric's values against one bound. The worst value comes first, because condense()
/// keeps only the first of the checks that pass.
void check_against_bound(const Metric& metric, const Bound& bound, std::vector<Check>& checks) {
  std::vector<std::pair<Place, double>> values(metric.values.begin(), metric.values.end());
  const auto miss = [&](double value) { return shortfall(value, bound.target, bound.better); };
  std::stable_sort(values.begin(), values.end(),
                   [&](const auto& a, const auto& b) { return miss(a.second) > miss(b.second); });
  for (const auto& [place, value] : values) {
    const bool holds = miss(value) <= bound.slack;
    const std::string share =
        metric.peak ? fmt::format(" ({:.0f}% of peak)", 100 * value / *metric.peak) : "";
    checks.push_back(
        {bound.kind, metric.label(), holds ? Outcome::kPassed : Outcome::kFailed, place,
         fmt::format("{}{}{}; {}", format_figure(value, metric.unit), share,
                     holds && values.size() > 1 ? " at worst" : "", bound.description)});
  }
}

/// Looks up a metric in a table of references or limits. An entry "<metric>_on_<hardware>" takes
/// precedence over one with the plain name.
ByName::const_iterator find_bound(const ByName& bounds, const Metric& metric) {
  const auto specific = bounds.find(metric.name_with_hardware());
  return specific != bounds.end() ? specific : bounds.find(metric.name);
}

Bound peak_minimum(double minimum, const char* origin) {
  return {"peak", minimum, Better::kHigher, 0,
          fmt::format("minimum {} ({})", format_figure(minimum), origin)};
}

/// The lowest value that healthy hardware should reach, or nothing if that is unknown.
std::optional<Bound> bound_by_peak(const Metric& metric, const PeakRule& rule) {
  // Require 80% of what healthy hardware has been measured to reach. That allows for the normal few
  // per cent of variation, and fails hardware that is 30% slower.
  constexpr double kShareOfMeasured = 0.8;
  if (!rule.enabled || !metric.peak) return std::nullopt;
  if (const auto share = value_for(rule.shares, metric.name)) {
    return peak_minimum(*share * *metric.peak, "set by the site");
  }
  const KnownMetric& known = known_metric(metric.name);
  for (const auto& [parameter, least] : known.needs) {
    const auto given = rule.parameters.find(parameter);
    if (given != rule.parameters.end() && given->second < least) return std::nullopt;
  }
  // metrics.yaml lists measured results by hardware model. Use an entry only if its model has the
  // same peak rate as the tested hardware. Otherwise "H200" would also match the slower H200 NVL.
  const auto* measured = entry_for_part(known.measured, metric.hardware);
  if (measured != nullptr &&
      Peaks::installed().of(known.peak_table, measured->first) == metric.peak) {
    return peak_minimum(kShareOfMeasured * measured->second, "calibrated");
  }
  const auto* own_share = entry_for_part(known.least_on, metric.hardware);
  const std::optional<double> share = own_share != nullptr ? own_share->second : known.least;
  if (!share) return std::nullopt;
  // For a network link, base the minimum on one port's rate. MPI may send everything through one of
  // a node's ports, even on healthy hardware.
  return peak_minimum(*share * port_rate(metric.hardware).value_or(*metric.peak), "not calibrated");
}

std::vector<Bound> bounds_of(const Metric& metric, const Rules& rules) {
  std::vector<Bound> bounds;
  if (const auto found = find_bound(rules.references, metric); found != rules.references.end()) {
    const double share = value_for(rules.tolerances, metric.name).value_or(rules.tolerance);
    const char* side = metric.better == Better::kHigher  ? "-"
                       : metric.better == Better::kLower ? "+"
                                                         : "±";
    // The extra 1e-9 keeps rounding from failing a value that is exactly at the tolerance.
    bounds.push_back(
        {"reference", found->second, metric.better, share * std::abs(found->second) * (1 + 1e-9),
         fmt::format("reference {} {}{:g}%", format_figure(found->second), side, share * 100)});
  }
  if (const auto found = find_bound(rules.minimum, metric); found != rules.minimum.end()) {
    bounds.push_back(
        {"limit", found->second, Better::kHigher, 0, fmt::format("minimum {}", found->second)});
  }
  // The minimum from the hardware's peak applies only if the site has set no reference or minimum.
  if (bounds.empty()) {
    if (const auto bound = bound_by_peak(metric, rules.peaks)) bounds.push_back(*bound);
  }
  if (const auto found = find_bound(rules.maximum, metric); found != rules.maximum.end()) {
    bounds.push_back(
        {"limit", found->second, Better::kLower, 0, fmt::format("maximum {}", found->second)});
  }
  return bounds;
}

}  // namespace

void add_peaks(std::vector<Measurement>& measurements) {
  std::map<std::pair<std::string, std::string>, std::optional<double>> found;
  for (Measurement& one : measurements) {
    if (one.hardware.empty()) continue;
    const auto [entry, is_new] = found.try_emplace({one.name, one.hardware});
    if (is_new) {
      const std::string& table = known_metric(one.name).peak_table;
      if (!table.empty()) entry->second = Peaks::installed().of(table, one.hardware);
    }
    one.peak = entry->second;
  }
}

void validate_peak_shares(const Settings& settings) {
  constexpr std::string_view kSection = "checks.peaks.shares";
  for (const std::string& key : settings.keys_in(kSection)) {
    const std::string glob = key.substr(kSection.size() + 1);
    const Strings known = metrics_with_peaks();
    const auto overlaps = [&](const std::string& name) {
      return matches_any({glob}, name) || matches_any({name}, glob);
    };
    if (std::ranges::any_of(known, overlaps)) continue;
    fail_at(settings.find(key)->origin, fmt::format("'{}' matches no metric that has a peak rate{}",
                                                    glob, did_you_mean(glob, known)));
  }
}

std::vector<Check> check_bounds(const std::vector<Metric>& metrics, const Rules& rules,
                                Outcome if_absent) {
  std::vector<Check> checks;
  Strings logged;
  Strings unbounded;
  for (const Metric& metric : metrics) {
    const std::vector<Bound> bounds = bounds_of(metric, rules);
    for (const Bound& bound : bounds) check_against_bound(metric, bound, checks);
    append(logged, {metric.name, metric.name_with_hardware()});
    if (bounds.empty()) unbounded.push_back(metric.label());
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
    checks.push_back(
        {"reference", "", Outcome::kSkipped, {}, "this system has no reference for " + which});
  }
  return checks;
}

}  // namespace mlbench::checks
