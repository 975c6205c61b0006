#include "harness/checks/rounds.h"

#include <algorithm>

namespace mlbench::checks {
namespace {

/// Each step is an srun on the job's first node, with threads and ports of its own.
constexpr int64_t kMostAtOnce = 256;

int64_t parts_for(int64_t steps) { return (steps + kMostAtOnce - 1) / kMostAtOnce; }

void add_in_parts(const Round& round, std::vector<Round>& rounds) {
  for (int64_t i = 0; i < std::ssize(round); ++i) {
    if (i % kMostAtOnce == 0) rounds.emplace_back();
    rounds.back().push_back(round[i]);
  }
}

/// The seats around the table, at which all but one node of an even number sit.
int64_t seats_for(int64_t nodes) { return nodes % 2 == 0 ? nodes - 1 : nodes; }

int64_t turns_for(int64_t nodes, int64_t most) {
  if (nodes < 2) return 0;
  return most > 0 ? std::min(most, seats_for(nodes)) : seats_for(nodes);
}

}  // namespace

std::vector<Round> node_rounds(const Strings& nodes) {
  Round all;
  for (const std::string& node : nodes) all.push_back({node});
  std::vector<Round> rounds;
  add_in_parts(all, rounds);
  return rounds;
}

std::vector<Round> pair_rounds(const Strings& nodes, int64_t most) {
  const int64_t count = std::ssize(nodes);
  const int64_t seats = seats_for(count);
  std::vector<Round> rounds;
  for (int64_t turn = 0; turn < turns_for(count, most); ++turn) {
    Round round;
    const auto add = [&](int64_t a, int64_t b) {
      round.push_back({nodes[std::min(a, b)], nodes[std::max(a, b)]});
    };
    // Whoever's turn it is meets the node that has no seat, or rests. The others meet across it.
    if (seats < count) add(turn, seats);
    for (int64_t reach = 1; reach <= seats / 2; ++reach) {
      add((turn + reach) % seats, (turn - reach + seats) % seats);
    }
    add_in_parts(round, rounds);
  }
  return rounds;
}

int64_t count_node_rounds(int64_t nodes) { return parts_for(nodes); }

int64_t count_pair_rounds(int64_t nodes, int64_t most) {
  return turns_for(nodes, most) * parts_for(nodes / 2);
}

}  // namespace mlbench::checks
