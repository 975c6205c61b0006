#pragma once

#include <vector>

#include "workloads/common/ranks.h"
#include "workloads/dlrm/backend.h"
#include "workloads/dlrm/cpu/buffer.h"
#include "workloads/dlrm/cpu/row_cache.h"
#include "workloads/dlrm/model/routing.h"

namespace mlbench::dlrm::cpu {

/// The tables' side of a step. Its methods are called in the order in which they stand, and those
/// that exchange are collective.
class Embeddings {
 public:
  /// The replicated tables lie in the dense buffers, at these places.
  Embeddings(const BackendSettings& settings, const Ranks& ranks, float* replicated_rows,
             float* replicated_gradients);

  void map_to_slots(const Batch& batch);
  void exchange_slots();
  /// With tiers, brings the rows in; from then on the slots are their places.
  void fetch_rows();
  void pool(const Matrix& x0);
  void exchange_pooled(const Matrix& x0);
  void exchange_gradients(const Matrix& x0_gradient);
  /// Updates this rank's own rows, and sets the replicated tables' gradients.
  void update(const Matrix& x0_gradient, float rate);

  std::optional<TierReport> report_tiers() const {
    return cache_ ? std::optional(cache_->report()) : std::nullopt;
  }
  Parameters snapshot();

 private:
  using Slots = std::vector<uint32_t>;
  bool alone() const { return ranks_.size() == 1; }
  const ShardGroup& own() const { return routing_.owners[ranks_.rank()]; }
  Slots& own_slots() { return alone() ? slots_to_owner_.front() : own_slots_; }

  Ranks ranks_;
  Routing routing_;
  int dim_;
  int batch_;
  int record_words_;
  Buffer rows_;
  Buffer state_;
  std::unique_ptr<RowCache> cache_;
  float* replicated_rows_;
  float* replicated_gradients_;

  std::vector<Slots> slots_to_owner_;
  Slots own_slots_;  ///< For all ranks' samples.
  Slots replicated_slots_;
  Arena arena_;
  /// These two hold pooled vectors on the way forward and their gradients on the way back.
  Matrix own_pooled_;
  std::vector<Matrix> pooled_by_owner_;
};

}  // namespace mlbench::dlrm::cpu
