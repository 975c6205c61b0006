#include "workloads/dlrm/model/sharding.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

namespace mlbench::dlrm {
namespace {

/// Sending and receiving a shard's pooled vector costs about as much as this many lookups: it has
/// half a row's bytes, and NVLink a sixth of the memory's bandwidth.
constexpr double kExchangeCost = 3;

int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }

bool is_replicated(const Table& table, const ShardingLimits& limits) {
  return limits.ranks > 1 && table.rows < limits.replicate_below_rows;
}

struct Split {
  int table;
  int pieces;
  double cost;   ///< Of each piece.
  int64_t rows;  ///< Of the largest piece.
};

/// Splits each table so that no piece has more than `share` lookups a sample, nor over `most_rows`.
std::vector<Split> split_tables(const std::vector<Table>& tables, const ShardingLimits& limits,
                                double share, int64_t most_rows) {
  std::vector<Split> splits;
  for (int index = 0; index < std::ssize(tables); ++index) {
    const Table& table = tables[index];
    if (is_replicated(table, limits)) continue;
    const int64_t wanted =
        std::max<int64_t>(std::ceil(table.hot / share), divide_up(table.rows, most_rows));
    const auto pieces = static_cast<int>(std::min({wanted, int64_t{limits.ranks}, table.rows}));
    splits.push_back({index, pieces, kExchangeCost + static_cast<double>(table.hot) / pieces,
                      divide_up(table.rows, pieces)});
  }
  return splits;
}

/// The lookups a sample above which a table is split: at least a rank's fair share.
double lookups_per_piece(const std::vector<Table>& tables, const ShardingLimits& limits) {
  double lookups = 0;
  for (const Table& table : tables) lookups += is_replicated(table, limits) ? 0 : table.hot;
  // Below this, a further piece would add more exchange than it takes lookups away.
  double share = std::max(lookups / limits.ranks, kExchangeCost);

  // Between nodes the exchange sets the pace, and a second shard would double a rank's part in it.
  const auto some_rank_gets_two = [&] {
    const std::vector<Split> splits = split_tables(tables, limits, share, limits.rows_per_rank);
    int pieces = 0;
    for (const Split& split : splits) pieces += split.pieces;
    return pieces > limits.ranks && 2 * std::ssize(splits) <= limits.ranks;
  };
  while (limits.ranks > limits.ranks_per_node && share < lookups && some_rank_gets_two())
    share *= 1.02;
  return share;
}

class Placer {
 public:
  explicit Placer(const ShardingLimits& limits)
      : limits_(limits), costs_(limits.ranks), rows_(limits.ranks) {}

  /// A different rank for each piece, or too few if memory runs out.
  std::vector<int> place(const Split& split) {
    std::vector<int> owners;
    while (std::ssize(owners) < split.pieces) {
      const std::vector<int> ranks = best_node(split, owners);
      if (ranks.empty()) break;
      owners.insert(owners.end(), ranks.begin(), ranks.end());
    }
    for (const int rank : owners) {
      costs_[rank] += split.cost;
      rows_[rank] += split.rows;
    }
    return owners;
  }

 private:
  /// The ranks of one node that should take the next pieces. Balance comes first; among nodes that
  /// are as good in that, the one that takes the most pieces, then the least busy one.
  std::vector<int> best_node(const Split& split, const std::vector<int>& taken) const {
    const auto has_room = [&](int rank) {
      return rows_[rank] + split.rows <= limits_.rows_per_rank &&
             std::find(taken.begin(), taken.end(), rank) == taken.end();
    };
    const auto lighter = [&](int a, int b) {
      return std::tie(costs_[a], rows_[a], a) < std::tie(costs_[b], rows_[b], b);
    };
    std::vector<int> open;
    for (int rank = 0; rank < limits_.ranks; ++rank) {
      if (has_room(rank)) open.push_back(rank);
    }
    const size_t needed = split.pieces - taken.size();
    if (open.size() < needed) return {};
    std::sort(open.begin(), open.end(), lighter);
    const double acceptable = costs_[open[needed - 1]];

    std::vector<std::vector<int>> nodes(divide_up(limits_.ranks, limits_.ranks_per_node));
    for (const int rank : open) {
      std::vector<int>& node = nodes[rank / limits_.ranks_per_node];
      if (costs_[rank] <= acceptable && node.size() < needed) node.push_back(rank);
    }
    const auto merit = [&](const std::vector<int>& node) {
      return std::pair(node.size(), node.empty() ? 0 : -node_cost(node.front()));
    };
    return *std::max_element(nodes.begin(), nodes.end(),
                             [&](const auto& a, const auto& b) { return merit(a) < merit(b); });
  }

  double node_cost(int member) const {
    const int first = member - member % limits_.ranks_per_node;
    const int last = std::min(first + limits_.ranks_per_node, limits_.ranks);
    return std::accumulate(costs_.begin() + first, costs_.begin() + last, 0.0);
  }

  ShardingLimits limits_;
  std::vector<double> costs_;
  std::vector<int64_t> rows_;
};

std::optional<ShardPlan> place_all(const std::vector<Table>& tables, const ShardingLimits& limits,
                                   const std::vector<Split>& splits) {
  ShardPlan plan{limits.ranks};
  Placer placer(limits);
  for (const Split& split : splits) {
    std::vector<int> owners = placer.place(split);
    if (std::ssize(owners) < split.pieces) return std::nullopt;
    std::sort(owners.begin(), owners.end());
    const int64_t rows = tables[split.table].rows;
    for (int i = 0; i < split.pieces; ++i) {
      plan.shards.push_back(
          {split.table, rows * i / split.pieces, rows * (i + 1) / split.pieces, owners[i]});
    }
  }
  for (int index = 0; index < std::ssize(tables); ++index) {
    if (is_replicated(tables[index], limits))
      plan.shards.push_back({index, 0, tables[index].rows, kEveryRank});
  }
  std::stable_sort(plan.shards.begin(), plan.shards.end(),
                   [](const Shard& a, const Shard& b) { return a.table < b.table; });
  return plan;
}

}  // namespace

std::vector<Shard> ShardPlan::shards_of(int owner) const {
  std::vector<Shard> owned;
  std::copy_if(shards.begin(), shards.end(), std::back_inserter(owned),
               [&](const Shard& shard) { return shard.owner == owner; });
  return owned;
}

int64_t ShardPlan::rows_of(int owner) const {
  int64_t rows = 0;
  for (const Shard& shard : shards) rows += shard.owner == owner ? shard.rows() : 0;
  return rows;
}

std::optional<ShardPlan> plan_shards(const std::vector<Table>& tables,
                                     const ShardingLimits& limits) {
  if (limits.rows_per_rank < 1) return std::nullopt;
  const double share = lookups_per_piece(tables, limits);
  // Few pieces, placed by cost, are best. Both give way as far as memory demands.
  for (int64_t most_rows = limits.rows_per_rank; most_rows > 0; most_rows /= 2) {
    std::vector<Split> splits = split_tables(tables, limits, share, most_rows);
    std::stable_sort(splits.begin(), splits.end(),
                     [](auto& a, auto& b) { return a.cost > b.cost; });
    if (auto plan = place_all(tables, limits, splits)) return plan;
    std::stable_sort(splits.begin(), splits.end(),
                     [](auto& a, auto& b) { return a.rows > b.rows; });
    if (auto plan = place_all(tables, limits, splits)) return plan;
  }
  return std::nullopt;
}

}  // namespace mlbench::dlrm
