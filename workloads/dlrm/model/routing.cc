#include "workloads/dlrm/model/routing.h"

#include "workloads/dlrm/model/dense_layout.h"
#include "workloads/dlrm/model/random.h"

namespace mlbench::dlrm {
namespace {

ShardGroup make_group(const ModelSpec& spec, std::vector<Shard> shards, bool pools_into_x0) {
  ShardGroup group{.shards = std::move(shards)};
  group.vectors = static_cast<int>(pools_into_x0 ? spec.tables.size() + 1 : group.shards.size());
  for (const Shard& shard : group.shards) {
    const Table& table = spec.tables[shard.table];
    const int first_word = record_words({spec.tables.begin(), spec.tables.begin() + shard.table});
    const int vector = pools_into_x0 ? shard.table + 1 : static_cast<int>(group.bags.size());
    group.bags.push_back({static_cast<int>(group.columns.size()), table.hot, vector});
    for (int i = 0; i < table.hot; ++i) {
      group.columns.push_back({.word = first_word + i,
                               .table_rows = static_cast<uint32_t>(table.rows),
                               .row_begin = static_cast<uint32_t>(shard.row_begin),
                               .rows = static_cast<uint32_t>(shard.rows()),
                               .first_slot = static_cast<uint32_t>(group.slots),
                               .vector = vector});
    }
    group.slots += shard.rows();
  }
  return group;
}

}  // namespace

Routing::Routing(const ModelSpec& spec, const ShardPlan& plan)
    : replicated(make_group(spec, plan.shards_of(kEveryRank), true)) {
  for (int rank = 0; rank < plan.ranks; ++rank) {
    owners.push_back(make_group(spec, plan.shards_of(rank), plan.ranks == 1));
  }
  std::vector<int> vectors_seen(plan.ranks);
  for (const Shard& shard : plan.shards) {
    if (shard.owner == kEveryRank) continue;
    transfers.push_back(
        {shard.owner, vectors_seen[shard.owner]++, shard.table + 1, shard.row_begin == 0});
  }
}

void initialize_rows(const ModelSpec& spec, const ShardGroup& group, uint64_t seed, float* rows) {
  for (const Shard& shard : group.shards) {
    const float bound = table_bound(spec, shard.table);
#pragma omp parallel for schedule(static)
    for (int64_t i = 0; i < shard.rows(); ++i) {
      for (int column = 0; column < spec.dim; ++column) {
        rows[i * spec.dim + column] =
            initial_embedding(seed, shard.table, shard.row_begin + i, column, bound);
      }
    }
    rows += shard.rows() * spec.dim;
  }
}

}  // namespace mlbench::dlrm
