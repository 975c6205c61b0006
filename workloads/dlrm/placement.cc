#include "workloads/dlrm/placement.h"

#include <cmath>

#include "support/error.h"
#include "support/units.h"
#include "workloads/dlrm/model/dense_layout.h"

namespace mlbench::dlrm {
namespace {

std::string list_shards(const ModelSpec& spec, const std::vector<Shard>& shards) {
  Strings names;
  for (const Shard& shard : shards) {
    const bool whole = shard.rows() == spec.tables[shard.table].rows;
    names.push_back(whole ? std::to_string(shard.table)
                          : fmt::format("{}[{}:{}]", shard.table, shard.row_begin, shard.row_end));
  }
  return names.empty() ? "none" : join(names, " ");
}

}  // namespace

Resources resources_for(const Options& options, const Problem& problem, int ranks,
                        int ranks_per_node, bool gpu) {
  const bool half_width = gpu && options.precision_on(gpu) == Precision::kBf16;
  std::optional<int64_t> bytes;
  if (gpu && options.gpu_memory_gb > 0) {
    constexpr double kKeptByCudaAndNccl = 2.5e9;
    const int sharers =
        options.gpus_per_node > 0 ? (ranks_per_node - 1) / options.gpus_per_node + 1 : 1;
    bytes = static_cast<int64_t>(
        std::max(options.gpu_memory_gb * 1e9 / sharers - kKeptByCudaAndNccl, 0.0));
  }
  return {.ranks = ranks,
          .ranks_per_node = ranks_per_node,
          .global_batch = options.global_batch(ranks),
          .activation_bytes = half_width ? 2 : 4,
          .resident_batches = options.resident_batches,
          .bytes_per_rank = bytes,
          .on_gpus = gpu,
          .eval_samples = problem.eval ? problem.eval->samples() : 0};
}

Placement place_tables(const Options& options, const ModelSpec& spec, Resources resources) {
  if (!options.has_store())
    return {plan_within_memory(spec, resources, options.replicate_below_rows)};
  if (options.hot_rows_gb == 0) {
    if (auto plan = try_planning(spec, resources, options.replicate_below_rows)) return {*plan};
    // On CPUs the store, or at least its index, comes out of the same memory.
    if (!resources.on_gpus && resources.bytes_per_rank) *resources.bytes_per_rank /= 2;
  }
  Resources unbounded = resources;
  unbounded.bytes_per_rank.reset();
  Placement placement{plan_within_memory(spec, unbounded, options.replicate_below_rows)};
  const auto most_bytes = static_cast<int64_t>(std::ceil(options.hot_rows_gb * 1e9));
  for (int rank = 0; rank < resources.ranks; ++rank)
    placement.hot_rows.push_back(
        hot_rows_within_memory(spec, placement.plan, resources, rank, most_bytes));
  return placement;
}

std::string describe(const Options& options, const Problem& problem, const Placement& placement,
                     const Resources& resources) {
  const ShardPlan& plan = placement.plan;
  const ModelSpec& spec = problem.spec;
  int64_t rows = 0;
  for (const Table& table : spec.tables) rows += table.rows;
  std::string text = fmt::format(
      "Model: {} with {} rows of {} values; {} dense parameters\n"
      "Data: {}; {} samples to train on and {} to evaluate; batches of {}\n",
      count_of(std::ssize(spec.tables), "table"), rows, spec.dim,
      DenseLayout(spec).parameter_count(), problem.format, problem.train->samples(),
      problem.eval ? problem.eval->samples() : 0, resources.global_batch);
  if (!problem.caveats.empty()) text += fmt::format("Caveats: {}\n", join(problem.caveats, ", "));
  if (plan.ranks > 1) {
    text += fmt::format("Replicated tables: {}\n", list_shards(spec, plan.shards_of(kEveryRank)));
  }
  const bool tiered = !placement.hot_rows.empty();
  for (int rank = 0; rank < plan.ranks; ++rank) {
    const Footprint whole = footprint_of(spec, plan, resources, rank);
    const Footprint held =
        tiered ? tiered_footprint_of(spec, plan, resources, rank, placement.hot_rows[rank]) : whole;
    text += fmt::format("{} {}: {}{} of tables and state, about {} besides; tables {}\n",
                        resources.unit(), rank,
                        tiered ? format_bytes(held.tables) + " for hot rows out of " : "",
                        format_bytes(whole.tables), format_bytes(held.working),
                        plan.ranks > 1 ? list_shards(spec, plan.shards_of(rank)) : "all");
  }
  if (tiered) {
    double bytes = 0;
    for (int rank = 0; rank < plan.ranks; ++rank)
      bytes += 1.0 * placement.cold_rows(rank) * spec.row_size() * sizeof(float);
    text += fmt::format("The other rows go to the {} store once they are touched: at most {}\n",
                        options.store.storage, format_bytes(bytes));
  } else if (options.has_store()) {
    text += resources.bytes_per_rank ? "The tables fit, so ev_storage is not used\n"
                                     : fmt::format("Rows that do not fit will go to the {} store\n",
                                                   options.store.storage);
  }
  return text;
}

}  // namespace mlbench::dlrm
