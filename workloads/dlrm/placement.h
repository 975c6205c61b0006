#pragma once

#include <string>
#include <vector>

#include "workloads/dlrm/model/footprint.h"
#include "workloads/dlrm/problem.h"

namespace mlbench::dlrm {

/// What the options say of the job's ranks. Only a GPU's memory can be known from them.
Resources resources_for(const Options& options, const Problem& problem, int ranks,
                        int ranks_per_node, bool gpu);

/// Where the tables' rows go.
struct Placement {
  ShardPlan plan;
  std::vector<int64_t> hot_rows;  ///< By rank. Empty if every rank holds all its rows.

  /// The most rows that a rank's store may get.
  int64_t cold_rows(int rank) const { return plan.rows_of(rank) - hot_rows[rank]; }
};

/// Uses tiers only if there is a store, and the tables do not fit or `hot_rows_gb` is set. Throws
/// InputError if they fit in no way.
Placement place_tables(const Options& options, const ModelSpec& spec, Resources resources);

/// The model, the data, and where the tables go with each rank's memory, for people to read.
std::string describe(const Options& options, const Problem& problem, const Placement& placement,
                     const Resources& resources);

}  // namespace mlbench::dlrm
