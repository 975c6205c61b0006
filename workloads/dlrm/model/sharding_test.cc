#include "workloads/dlrm/model/sharding.h"

#include <set>

#include "support/testing.h"
#include "workloads/dlrm/model/footprint.h"

namespace mlbench::dlrm {
namespace {

const ModelSpec kSpec = ModelSpec::mlperf();

Resources h100s(int ranks) {
  return {ranks, std::min(ranks, 8), 55'296, 2, 0, int64_t{80'000'000'000}, true};
}

class MlperfPlan : public testing::TestWithParam<int> {
 protected:
  const int ranks_ = GetParam();
  const ShardPlan plan_ = plan_within_memory(kSpec, h100s(ranks_), 7813);
};

TEST_P(MlperfPlan, CoversEachRowOnceWithinMemory) {
  std::vector<int64_t> covered(kSpec.tables.size());
  for (const Shard& shard : plan_.shards) {
    EXPECT_EQ(shard.row_begin, std::exchange(covered[shard.table], shard.row_end));
    EXPECT_LT(shard.owner, ranks_);
  }
  for (size_t table = 0; table < covered.size(); ++table) {
    EXPECT_EQ(covered[table], kSpec.tables[table].rows);
  }
  for (int rank = 0; rank < ranks_; ++rank) {
    EXPECT_LE(footprint_of(kSpec, plan_, h100s(ranks_), rank).total(),
              h100s(ranks_).bytes_per_rank);
  }
  EXPECT_EQ(plan_.shards_of(kEveryRank).size(), 13);
}

TEST_P(MlperfPlan, EvensOutTheLookups) {
  std::vector<double> lookups(ranks_);
  double total = 0;
  for (const Shard& shard : plan_.shards) {
    if (shard.owner == kEveryRank) continue;
    const Table& table = kSpec.tables[shard.table];
    lookups[shard.owner] += 1.0 * table.hot * shard.rows() / table.rows;
    total += 1.0 * table.hot * shard.rows() / table.rows;
  }
  EXPECT_LE(std::ranges::max(lookups), 1.3 * total / ranks_ + 3);
}

TEST_P(MlperfPlan, KeepsATableWithinFewNodes) {
  std::map<int, std::multiset<int>> nodes_of_table;
  for (const Shard& shard : plan_.shards) nodes_of_table[shard.table].insert(shard.owner / 8);
  for (const auto& [table, nodes] : nodes_of_table) {
    const size_t fewest = (nodes.size() + 7) / 8;
    EXPECT_LE(std::set(nodes.begin(), nodes.end()).size(), fewest + (ranks_ == 128 ? 0 : 1))
        << table;
  }
}

INSTANTIATE_TEST_SUITE_P(Ranks, MlperfPlan, testing::Values(4, 7, 8, 16, 64, 128));

TEST(Sharding, HotRowsLeaveRoomForAnEvaluationsScores) {
  const ShardPlan plan = *plan_shards(kSpec.tables, {});
  Resources resources = h100s(1);
  resources.global_batch = 6912;
  const int64_t without = hot_rows_within_memory(kSpec, plan, resources, 0, 0);
  resources.eval_samples = 89'137'319;
  const int64_t with = hot_rows_within_memory(kSpec, plan, resources, 0, 0);
  EXPECT_GT((without - with) * 1024, 1.4e9);
  EXPECT_LE(tiered_footprint_of(kSpec, plan, resources, 0, with).total(),
            *resources.bytes_per_rank);
}

TEST(Sharding, SaysHowManyGpusAModelNeeds) {
  EXPECT_THAT(input_error_of([] { plan_within_memory(kSpec, h100s(1), 7813); }),
              testing::HasSubstr("take 209.1 GB with their optimiser state, on 1 GPU with 80.0 GB "
                                 "free; it needs 3 GPUs"));
  EXPECT_EQ(plan_within_memory(kSpec, h100s(3), 7813).ranks, 3);
}

TEST(Sharding, AcrossManyNodesNoRankExchangesForTwoShards) {
  const ShardPlan plan = plan_within_memory(kSpec, h100s(64), 7813);
  for (int rank = 0; rank < 64; ++rank) EXPECT_LE(plan.shards_of(rank).size(), 1);
}

TEST(Sharding, OneRankOwnsEverything) {
  EXPECT_EQ(plan_shards(kSpec.tables, {})->shards_of(0).size(), kSpec.tables.size());
}

}  // namespace
}  // namespace mlbench::dlrm
