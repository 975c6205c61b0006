#pragma once

#include <span>

#include "workloads/dlrm/backend.h"
#include "workloads/dlrm/model/routing.h"
#include "workloads/embedding_store/row_store.h"

namespace mlbench::dlrm {

/// The rows that a rank has touched and has no place for. Each is its weights, then their state.
class ColdRows {
 public:
  using Slots = std::span<const uint32_t>;

  ColdRows(const BackendSettings& settings, ShardGroup group);

  void put(Slots slots, const float* rows);
  /// Throws Error if a row is not here.
  void take(Slots slots, float* rows);

  TierReport report(const RowCounts& counts) const;
  /// All the rank's rows in slot order, wherever they are and whether they were touched or not.
  Parameters snapshot(Slots directory, const Parameters& hot);

 private:
  template <typename Work>
  void share_out(Slots slots, Work work) const;

  ModelSpec spec_;
  ShardGroup group_;
  uint64_t seed_;
  int threads_;
  store::RowStore store_;
};

}  // namespace mlbench::dlrm
