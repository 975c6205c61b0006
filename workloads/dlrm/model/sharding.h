#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "workloads/dlrm/model/spec.h"

namespace mlbench::dlrm {

/// The owner of a table of which every rank has a copy.
inline constexpr int kEveryRank = -1;

/// A range of one table's rows, and the rank that holds it.
struct Shard {
  int table = 0;
  int64_t row_begin = 0;
  int64_t row_end = 0;
  int owner = 0;

  int64_t rows() const { return row_end - row_begin; }
};

struct ShardPlan {
  int ranks = 1;
  std::vector<Shard> shards;  ///< By table, then row. Together they cover each row once.

  /// `owner` may be kEveryRank.
  std::vector<Shard> shards_of(int owner) const;
  int64_t rows_of(int owner) const;
};

struct ShardingLimits {
  int ranks = 1;
  int ranks_per_node = 1;
  /// Below this, summing a table's whole gradient costs less than exchanging its pooled vectors.
  int64_t replicate_below_rows = 7813;
  /// The rows of its own that a rank has memory for.
  int64_t rows_per_rank = std::numeric_limits<int32_t>::max();
};

/// Replicates small tables, splits those too hot or too large for one rank by row, and places the
/// shards so as to even out lookups, keeping a table within as few nodes as it can.
/// Nothing if the tables cannot fit.
std::optional<ShardPlan> plan_shards(const std::vector<Table>& tables,
                                     const ShardingLimits& limits);

}  // namespace mlbench::dlrm
