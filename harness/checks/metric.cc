#include "harness/checks/metric.h"

#include <algorithm>
#include <cmath>

#include "support/statistics.h"

namespace mlbench::checks {

double Metric::median() const { return median_of(sorted()); }

std::vector<double> Metric::sorted() const {
  std::vector<double> all;
  for (const auto& [place, value] : values) all.push_back(value);
  std::sort(all.begin(), all.end());
  return all;
}

std::vector<Metric> group_by_name(const std::vector<Measurement>& measurements) {
  std::vector<Metric> metrics;
  std::map<std::string, std::map<Place, std::vector<double>>> values;
  for (const Measurement& one : measurements) {
    if (!values.contains(one.name)) metrics.push_back({one.name, one.unit, one.better});
    values[one.name][one.place].push_back(one.value);
  }
  for (Metric& metric : metrics) {
    for (const auto& [place, all] : values[metric.name]) metric.values[place] = median_of(all);
  }
  return metrics;
}

double shortfall(double value, double target, Better better) {
  if (better == Better::kNeither) return std::abs(value - target);
  return better == Better::kLower ? value - target : target - value;
}

}  // namespace mlbench::checks
