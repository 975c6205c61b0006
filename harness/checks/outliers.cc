#include "harness/checks/outliers.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "support/statistics.h"

namespace mlbench::checks {
namespace {

constexpr size_t kFewestToCompare = 3;

/// What is usual among some values. They are compared by ratio unless that has no meaning.
class Norm {
 public:
  Norm(const Metric& metric, const OutlierRule& rule) : better_(metric.better) {
    std::vector<double> values = metric.sorted();
    median_ = median_of(values);
    by_ratio_ = median_ > 0 && values.front() >= 0;
    for (double& value : values) value = std::abs(scaled(value) - scaled(median_));
    std::sort(values.begin(), values.end());
    // The lower of the middle two, or one bad value among four would widen its own bound.
    const double deviation = values[(values.size() - 1) / 2];
    const double floor = std::max(rule.floor, value_for(rule.floors, metric.name).value_or(0));
    bound_ = std::max(rule.sigmas * kDeviationsPerMad * deviation,
                      by_ratio_ ? std::log1p(floor) : floor * std::abs(median_));
  }

  double median() const { return median_; }
  bool admits(double value) const {
    return shortfall(scaled(value), scaled(median_), better_) <= bound_;
  }

 private:
  double scaled(double value) const {
    return by_ratio_ ? std::log(std::max(value, std::numeric_limits<double>::min())) : value;
  }

  Better better_;
  double median_ = 0;
  bool by_ratio_ = false;
  double bound_ = 0;
};

std::vector<Check> compare(const Metric& metric, const OutlierRule& rule) {
  if (metric.values.size() < kFewestToCompare) return {};
  const Norm norm(metric, rule);
  const std::string median = format_figure(norm.median(), metric.unit);
  std::vector<Check> checks;
  for (const auto& [place, value] : metric.values) {
    Check check{"outlier", metric.name, Outcome::kPassed, place, "none; the median is " + median};
    if (!norm.admits(value)) {
      check.outcome = Outcome::kFailed;
      check.detail = fmt::format("{}; the median of {} is {}", format_figure(value, metric.unit),
                                 count_of(std::ssize(metric.values), place.noun()), median);
    }
    checks.push_back(std::move(check));
  }
  return checks;
}

/// Each node that has several peers, with the value that over half of its links do not beat.
Metric nodes_by_their_links(const Metric& links) {
  std::map<std::string, std::vector<double>> values;
  std::map<std::string, std::set<std::string>> peers;
  for (const auto& [link, value] : links.values) {
    for (const auto& [one, other] :
         {std::tie(link.node, link.peer), std::tie(link.peer, link.node)}) {
      values[one].push_back(value);
      peers[one].insert(other);
    }
  }
  Metric nodes{links.name, links.unit, links.better};
  for (auto& [node, all] : values) {
    if (peers[node].size() < 2) continue;
    std::sort(all.begin(), all.end());
    nodes.values[{node}] = all[(all.size() - (links.better == Better::kLower ? 1 : 0)) / 2];
  }
  return nodes;
}

/// A bad node among four spoils half of the links, so nodes are judged first and set aside.
std::vector<Check> compare_links(Metric links, const OutlierRule& rule) {
  std::vector<Check> checks = compare(nodes_by_their_links(links), rule);
  std::erase_if(checks, [](const Check& check) { return !check.failed(); });
  for (Check& check : checks) {
    check.detail = "over half of its links reach only " + check.detail;
    std::erase_if(links.values, [&](const auto& link) {
      return link.first.node == check.place.node || link.first.peer == check.place.node;
    });
  }
  for (Check& check : compare(links, rule)) checks.push_back(std::move(check));
  return checks;
}

}  // namespace

std::vector<Check> check_outliers(const std::vector<Metric>& metrics, const OutlierRule& rule) {
  std::vector<Check> checks;
  int too_few = 0;
  for (const Metric& metric : metrics) {
    if (!rule.enabled || matches_any(rule.ignored, metric.name)) continue;
    std::map<std::string_view, Metric> by_noun;
    for (const auto& [place, value] : metric.values) {
      if (place == Place()) continue;
      by_noun.try_emplace(place.noun(), Metric{metric.name, metric.unit, metric.better})
          .first->second.values[place] = value;
    }
    const size_t before = checks.size();
    for (const auto& [noun, alike] : by_noun) {
      for (Check& check : noun == "link" ? compare_links(alike, rule) : compare(alike, rule)) {
        checks.push_back(std::move(check));
      }
    }
    if (!by_noun.empty() && checks.size() == before) ++too_few;
  }
  if (too_few > 0) {
    checks.push_back({"outlier",
                      "",
                      Outcome::kSkipped,
                      {},
                      fmt::format("fewer than {} nodes, GPUs or links to compare for {}",
                                  kFewestToCompare, count_of(too_few, "metric"))});
  }
  return checks;
}

}  // namespace mlbench::checks
