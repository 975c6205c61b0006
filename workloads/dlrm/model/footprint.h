#pragma once

#include <cstdint>
#include <optional>

#include "workloads/dlrm/model/sharding.h"

namespace mlbench::dlrm {

/// The memory that a rank needs, in bytes.
struct Footprint {
  int64_t tables = 0;   ///< Its own rows with their optimiser state.
  int64_t working = 0;  ///< All else, estimated from above.

  int64_t total() const { return tables + working; }
};

/// What a job has to train with.
struct Resources {
  int ranks = 1;
  int ranks_per_node = 1;
  int global_batch = 1;
  int activation_bytes = 4;
  int resident_batches = 0;
  std::optional<int64_t> bytes_per_rank;  ///< Absent where it is not known.
  bool on_gpus = false;
  int64_t eval_samples = 0;

  /// What to call a rank in messages.
  const char* unit() const { return on_gpus ? "GPU" : "rank"; }
  int local_batch() const { return (global_batch + ranks - 1) / ranks; }
  /// The samples that an owner has room for.
  int64_t padded_batch() const { return int64_t{local_batch()} * ranks; }
};

Footprint footprint_of(const ModelSpec& spec, const ShardPlan& plan, const Resources& resources,
                       int rank);

/// The same with only `hot_rows` of its rows at hand, and the rest in a store.
Footprint tiered_footprint_of(const ModelSpec& spec, const ShardPlan& plan,
                              const Resources& resources, int rank, int64_t hot_rows);

/// As many rows as the rank has room for, within `most_bytes` if that is not 0. Throws InputError
/// if they are too few for the batches in flight.
int64_t hot_rows_within_memory(const ModelSpec& spec, const ShardPlan& plan,
                               const Resources& resources, int rank, int64_t most_bytes);

/// A plan under which every rank's footprint fits, if there is one.
std::optional<ShardPlan> try_planning(const ModelSpec& spec, const Resources& resources,
                                      int64_t replicate_below_rows);

/// The same. Throws InputError, saying how many ranks the model needs, if there is none.
ShardPlan plan_within_memory(const ModelSpec& spec, const Resources& resources,
                             int64_t replicate_below_rows);

}  // namespace mlbench::dlrm
