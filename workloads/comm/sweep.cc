#include "workloads/comm/sweep.h"

#include <fmt/core.h>

#include <algorithm>

#include "workloads/comm/figures.h"

namespace mlbench::comm {
namespace {

std::vector<Place> places_of_ranks(const Check& check, std::optional<int> gpu) {
  std::vector<Place> places;
  for (const std::string& index : check.ranks.gather(gpu ? std::to_string(*gpu) : "")) {
    places.push_back({.node = check.nodes.of(std::ssize(places)), .gpu = parse_integer(index)});
  }
  return places;
}

void run_operation(Check& check, Transport& transport, const Sweep& sweep, Operation operation,
                   const std::vector<Place>& places) {
  Findings& findings = check.findings;
  const int ranks = check.ranks.size();
  const std::string title = fmt::format("{} {}", sweep.library, name_of(operation));
  const std::string who =
      is_between_pairs(operation) ? count_of(ranks / 2, "pair") : count_of(ranks, "rank");
  findings.heading(fmt::format("\n# {}: {} on {}\n{}", title, who,
                               count_of(std::ssize(check.nodes.all()), "node"),
                               column_names(operation)));

  std::vector<Measurement> all;
  for (const Exchange& exchange : sweep.exchanges(operation, ranks)) {
    findings.heading(row_of(all.emplace_back(measure(check, transport, exchange, sweep.seconds))));
    findings.print_lines();
  }

  const auto bad = std::find_if(all.begin(), all.end(),
                                [](const Measurement& each) { return each.wrong_here > 0; });
  if (bad != all.end()) {
    findings.fault(fmt::format("{} of {} B gave {} on {} (rank {})", title, bad->exchange.bytes(),
                               count_of(bad->wrong_here, "wrong element"),
                               places[check.ranks.rank()].describe(), check.ranks.rank()));
  }
  if (check.ranks.is_first() && ranks > 1)
    note_metrics(findings, sweep.library, places, all.front(), all.back());
  findings.print_all();
}

}  // namespace

std::vector<Exchange> Sweep::exchanges(Operation operation, int ranks) const {
  std::vector<Exchange> all;
  for (int64_t bytes = min_bytes; bytes < max_bytes; bytes *= factor)
    all.emplace_back(operation, bytes, ranks);
  all.emplace_back(operation, max_bytes, ranks);
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all;
}

int64_t Sweep::buffer_words(int ranks) const {
  return std::max<int64_t>(max_bytes / kWordBytes, ranks);
}

void run_sweep(Check& check, Transport& transport, const Sweep& sweep, std::optional<int> gpu) {
  const std::vector<Place> places = places_of_ranks(check, gpu);
  const bool alone = check.ranks.size() == 1;
  for (const Operation operation : sweep.operations) {
    if (!alone || !is_between_pairs(operation))
      run_operation(check, transport, sweep, operation, places);
  }
  // A lone rank's collectives show that the library works, but their times are those of a copy.
  if (alone) check.findings.skip(sweep.library, "it takes two ranks to measure communication");
}

}  // namespace mlbench::comm
