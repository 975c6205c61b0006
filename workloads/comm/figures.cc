#include "workloads/comm/figures.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

namespace mlbench::comm {
namespace {

using RankList = std::vector<int>;

/// The ranks whose clocks count: the leaders of pairs, or all.
RankList timed_ranks(const Exchange& exchange) {
  RankList ranks(is_between_pairs(exchange.operation) ? exchange.pairs() : exchange.ranks);
  std::iota(ranks.begin(), ranks.end(), 0);
  return ranks;
}

double slowest(const Measurement& measurement, const RankList& ranks) {
  float seconds = 0;
  for (const int rank : ranks) seconds = std::max(seconds, measurement.seconds[rank]);
  return seconds;
}

double one_way_microseconds(const Measurement& measurement, const RankList& leaders) {
  return slowest(measurement, leaders) / 2 * 1e6;
}

/// Of the pairs together.
double bytes_per_second(const Measurement& measurement, const RankList& leaders) {
  const Exchange& exchange = measurement.exchange;
  return 1.0 * exchange.bytes() * exchange.window() * leaders.size() /
         slowest(measurement, leaders);
}

struct CollectiveFigures {
  explicit CollectiveFigures(const Measurement& measurement)
      : microseconds(slowest(measurement, timed_ranks(measurement.exchange)) * 1e6),
        algorithm_gb_per_second(measurement.exchange.bytes() / microseconds / 1e3),
        bus_gb_per_second(algorithm_gb_per_second * measurement.exchange.bus_factor()) {}

  double microseconds;
  double algorithm_gb_per_second;
  double bus_gb_per_second;
};

struct Link {
  Place place;
  RankList leaders;
};

/// Pairs of host buffers between the same nodes are one link; each GPU's pair is its own.
std::vector<Link> links_of(const Exchange& exchange, const std::vector<Place>& places) {
  std::map<std::string, Link> by_name;
  for (const int leader : timed_ranks(exchange)) {
    Place place = places[leader];
    const std::string& other = places[exchange.partner_of(leader)].node;
    if (other != place.node) place.peer = other;
    Link& link = by_name[place.describe()];
    link.place = place;
    link.leaders.push_back(leader);
  }
  std::vector<Link> links;
  for (auto& [name, link] : by_name) links.push_back(std::move(link));
  return links;
}

/// A collective on one node speaks of that node, on two of their link, and on more of the job.
Place place_of_collective(const std::vector<Place>& places) {
  std::set<std::string> others;
  for (const Place& place : places) others.insert(place.node);
  others.erase(places.front().node);
  if (others.size() > 1) return {};
  return {.node = places.front().node, .peer = others.empty() ? "" : *others.begin()};
}

}  // namespace

std::string column_names(Operation operation) {
  if (operation == Operation::kLatency) return "#       Size      Latency (us)  #wrong";
  if (operation == Operation::kBandwidth) return "#       Size  Bandwidth (MB/s)  #wrong";
  return "#       size         count    type   redop        time     algbw     busbw  #wrong\n"
         "#        (B)    (elements)                        (us)    (GB/s)    (GB/s)";
}

std::string row_of(const Measurement& measurement) {
  const Exchange& exchange = measurement.exchange;
  if (is_between_pairs(exchange.operation)) {
    const RankList leaders = timed_ranks(exchange);
    const double figure = exchange.operation == Operation::kLatency
                              ? one_way_microseconds(measurement, leaders)
                              : bytes_per_second(measurement, leaders) / 1e6;
    return fmt::format("{:12}  {:16.2f}  {:6}", exchange.bytes(), figure, measurement.wrong);
  }
  const CollectiveFigures figures(measurement);
  return fmt::format("{:12}  {:12}   float  {:>6}  {:10.2f}  {:8.2f}  {:8.2f}  {:6}",
                     exchange.bytes(), exchange.count,
                     is_reduction(exchange.operation) ? "sum" : "none", figures.microseconds,
                     figures.algorithm_gb_per_second, figures.bus_gb_per_second, measurement.wrong);
}

void note_metrics(Findings& findings, const std::string& library, const std::vector<Place>& places,
                  const Measurement& smallest, const Measurement& largest) {
  const Operation operation = smallest.exchange.operation;
  const std::string name = fmt::format("{}_{}", library, name_of(operation));
  if (!is_between_pairs(operation)) {
    const Place place = place_of_collective(places);
    findings.metric(name + "_latency", CollectiveFigures(smallest).microseconds, "us",
                    Better::kLower, place);
    findings.metric(name + "_bandwidth", CollectiveFigures(largest).bus_gb_per_second, "GB/s",
                    Better::kHigher, place);
    return;
  }
  for (const auto& [place, leaders] : links_of(smallest.exchange, places)) {
    if (operation == Operation::kLatency) {
      findings.metric(name, one_way_microseconds(smallest, leaders), "us", Better::kLower, place);
    } else {
      findings.metric(name, bytes_per_second(largest, leaders) / 1e9, "GB/s", Better::kHigher,
                      place);
    }
  }
}

}  // namespace mlbench::comm
