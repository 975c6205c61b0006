#include "workloads/dlrm/model/footprint.h"

#include <algorithm>

#include "support/error.h"
#include "support/text.h"
#include "support/units.h"
#include "workloads/dlrm/model/dense_layout.h"
#include "workloads/dlrm/model/hot_rows.h"

namespace mlbench::dlrm {
namespace {

/// The slot that a hot row's place holds, and its use.
constexpr int64_t kBytesPerPlace = 8;

int64_t bytes_per_row(const ModelSpec& spec) { return int64_t{spec.row_size()} * sizeof(float); }

}  // namespace

std::optional<ShardPlan> try_planning(const ModelSpec& spec, const Resources& resources,
                                      int64_t replicate_below_rows) {
  ShardingLimits limits{resources.ranks, resources.ranks_per_node, replicate_below_rows};
  std::optional<ShardPlan> plan = plan_shards(spec.tables, limits);
  if (!resources.bytes_per_rank) return plan;

  // Working memory depends on the plan, so the room for rows shrinks until the two agree.
  while (plan) {
    int64_t working = 0;
    bool fits = true;
    for (int rank = 0; rank < resources.ranks; ++rank) {
      const Footprint footprint = footprint_of(spec, *plan, resources, rank);
      working = std::max(working, footprint.working);
      fits &= footprint.total() <= *resources.bytes_per_rank;
    }
    if (fits) break;
    const int64_t room = (*resources.bytes_per_rank - working) / bytes_per_row(spec);
    limits.rows_per_rank = std::min(room, limits.rows_per_rank - 1);
    plan = plan_shards(spec.tables, limits);
  }
  return plan;
}

Footprint footprint_of(const ModelSpec& spec, const ShardPlan& plan, const Resources& resources,
                       int rank) {
  constexpr int64_t kBytesPerParameter = 14;  // Weight, gradient, state and a 16-bit copy.
  constexpr int64_t kBytesPerKey = 80;        // Records, slots and sort buffers, for two batches.
  constexpr int64_t kBytesPerScore = 24;      // Logits in buffers that double, and are sorted.
  const DenseLayout layout(spec);
  const int64_t local = resources.local_batch();

  // Each layer's output and its gradient, and two more of the width for each cross layer.
  int64_t values = local * spec.width() * 2 * (spec.cross_layers + 1);
  if (spec.interaction == Interaction::kDot) values += local * spec.interaction_width() * 2;
  for (const Linear* layer : layout.all()) values += local * layer->outputs * 2;
  int64_t keys = 0;
  for (const Shard& shard : plan.shards) {
    const int64_t samples = local * (shard.owner == rank && plan.ranks > 1 ? plan.ranks + 1 : 1);
    keys += samples * spec.tables[shard.table].hot;
    if (plan.ranks > 1) values += samples * spec.dim;
  }
  const int64_t parameters = layout.size + plan.rows_of(kEveryRank) * spec.dim;
  // For training and for evaluation.
  const int64_t resident = 2 * local * resources.resident_batches * record_words(spec.tables) * 4;
  const int64_t scores = resources.eval_samples / plan.ranks * kBytesPerScore;
  return {.tables = plan.rows_of(rank) * bytes_per_row(spec),
          .working = parameters * kBytesPerParameter + values * resources.activation_bytes +
                     keys * kBytesPerKey + resident + scores};
}

Footprint tiered_footprint_of(const ModelSpec& spec, const ShardPlan& plan,
                              const Resources& resources, int rank, int64_t hot_rows) {
  constexpr int64_t kBytesPerMiss = 24;  // A slot and a place in each of three lists.
  const int64_t in_flight = least_hot_rows(spec, plan.shards_of(rank), resources.padded_batch());
  const int64_t directory = plan.rows_of(rank) * sizeof(uint32_t);
  const int64_t moving = 2 * std::min<int64_t>(kRowsPerMove, in_flight) * bytes_per_row(spec);
  return {.tables = hot_rows * (bytes_per_row(spec) + kBytesPerPlace),
          .working = footprint_of(spec, plan, resources, rank).working + directory + moving +
                     (kBatchesAhead + 1) * in_flight * kBytesPerMiss};
}

int64_t hot_rows_within_memory(const ModelSpec& spec, const ShardPlan& plan,
                               const Resources& resources, int rank, int64_t most_bytes) {
  const int64_t least = least_hot_rows(spec, plan.shards_of(rank), resources.padded_batch());
  const std::string needed =
      fmt::format("the batches in flight may need {} of rows on {} {}",
                  format_bytes(least * bytes_per_row(spec)), resources.unit(), rank);
  int64_t rows = plan.rows_of(rank);
  if (most_bytes > 0) rows = std::min(rows, most_bytes / bytes_per_row(spec));
  if (rows < least) throw InputError("{}; raise hot_rows_gb, or lower batch_size", needed);
  if (resources.bytes_per_rank) {
    const int64_t room =
        *resources.bytes_per_rank - tiered_footprint_of(spec, plan, resources, rank, 0).working;
    rows = std::min(rows, room / (bytes_per_row(spec) + kBytesPerPlace));
  }
  if (rows < least) throw InputError("{}, which has no room for them; lower batch_size", needed);
  return rows;
}

ShardPlan plan_within_memory(const ModelSpec& spec, const Resources& resources,
                             int64_t replicate_below_rows) {
  if (auto plan = try_planning(spec, resources, replicate_below_rows)) return *plan;

  int64_t tables = 0;
  for (const Table& table : spec.tables) tables += table.rows * bytes_per_row(spec);
  if (!resources.bytes_per_rank)
    throw InputError("a {} cannot hold over 2^31 rows", resources.unit());

  constexpr int64_t kMostTries = 64;
  std::string advice = "lower max_table_rows or batch_size, or set ev_storage";
  const int64_t least = std::max<int64_t>(resources.ranks + 1,
                                          tables / std::max<int64_t>(*resources.bytes_per_rank, 1));
  Resources larger = resources;
  for (int64_t ranks = least; ranks < std::min<int64_t>(least + kMostTries, 1024); ++ranks) {
    larger.ranks = static_cast<int>(ranks);
    if (!try_planning(spec, larger, replicate_below_rows)) continue;
    advice = fmt::format(
        "it needs {} of that size, a lower max_table_rows, or an ev_storage for the rows that do "
        "not fit",
        count_of(ranks, resources.unit()));
    break;
  }
  throw InputError(
      "the model does not fit in memory: its tables take {} with their optimiser state, "
      "on {} with {} free{}; {}",
      format_bytes(tables), count_of(resources.ranks, resources.unit()),
      format_bytes(*resources.bytes_per_rank), resources.ranks > 1 ? " each" : "", advice);
}

}  // namespace mlbench::dlrm
