#pragma once

// What a back end is told, and tells, about tables that it holds only in part.

#include <cstdint>

#include "workloads/dlrm/model/hot_rows.h"
#include "workloads/embedding_store/settings.h"
#include "workloads/embedding_store/usage.h"

namespace mlbench::dlrm {

struct TierSettings {
  int64_t hot_rows = 0;  ///< This rank's.
  store::StoreSettings store;
  int threads = 1;  ///< That move rows to and from the store.
  int rows_per_move = kRowsPerMove;
};

/// Each batch's distinct rows, by where they were found, summed over the batches so far.
struct RowCounts {
  int64_t hits = 0;
  int64_t fetched = 0;
  int64_t created = 0;

  int64_t total() const { return hits + fetched + created; }
};

struct TierReport {
  RowCounts counts;
  store::Usage store;
  store::Medium medium;

  int64_t hot_rows() const { return counts.created - store.rows(); }
};

}  // namespace mlbench::dlrm
