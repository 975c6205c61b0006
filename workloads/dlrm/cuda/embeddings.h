#pragma once

#include <vector>

#include "workloads/dlrm/cuda/dense_parameters.h"
#include "workloads/dlrm/cuda/kernels/sparse_update.h"
#include "workloads/dlrm/cuda/kernels/transfer.h"
#include "workloads/dlrm/cuda/kernels/unpack.h"
#include "workloads/dlrm/cuda/row_cache.h"

namespace mlbench::dlrm::gpu {

/// The tables' side of a step; model/routing.h says how it goes between ranks. Its methods enqueue
/// work, and are called in the order in which they stand.
class Embeddings {
 public:
  /// `collectives` is null for a single rank.
  Embeddings(const BackendSettings& settings, int rank, const cuda::Collectives* collectives,
             const DenseParameters& dense, const cuda::Stream& stream);

  /// Where unpack() is to put a batch's slots.
  const cuda::Buffer<SlotColumn>& slot_columns() const { return slot_columns_; }

  /// Null unless the tables have tiers.
  RowCache* cache() const { return cache_.get(); }
  /// With tiers, sends for the rows of the batch just unpacked, ahead of its step.
  void request_rows(Schedule& schedule) const;

  /// Leaves the pooled vectors in x0, complete on `main`.
  void look_up(const cuda::Matrix& x0, Schedule& schedule) const;
  void find_distinct_slots(Schedule& schedule) const;
  /// Updates this rank's own rows, and completes the replicated tables' gradients on `main`.
  void update(const cuda::Matrix& x0_gradient, Schedule& schedule) const;

  Parameters snapshot() const;

 private:
  /// A shard group's lookups for a number of samples.
  struct Lookups {
    Lookups(const ShardGroup& group, int samples, int dim);

    int columns;
    cuda::Buffer<Bag> bags;
    cuda::Buffer<uint32_t> slots;
    SlotSort sort;
    SparseUpdate update;
  };

  Rows own_rows() const;
  void exchange_slots(Schedule& schedule) const;
  void allocate_exchanges(int batch, cuda::Element element);
  void exchange(const cuda::Collectives::Parts& outgoing, const cuda::Collectives::Parts& incoming,
                Schedule& schedule) const;

  Routing routing_;
  int rank_;
  const cuda::Collectives* collectives_;
  int dim_;
  const float* rate_;
  cuda::Buffer<float> rows_;
  cuda::Buffer<float> state_;
  float* replicated_rows_;
  float* replicated_gradients_;
  Lookups own_;  ///< For all ranks' samples.
  Lookups replicated_;
  cuda::Buffer<SlotColumn> slot_columns_;
  std::unique_ptr<RowCache> cache_;

  // For several ranks. The pooled buffers carry the gradients on the way back.
  cuda::Arena arena_;
  cuda::Matrix own_pooled_;
  cuda::Collectives::Parts slots_by_owner_;
  cuda::Collectives::Parts own_slots_by_rank_;
  cuda::Collectives::Parts own_pooled_by_rank_;
  cuda::Collectives::Parts pooled_by_owner_;
  cuda::Buffer<VectorRoute> routes_;
};

}  // namespace mlbench::dlrm::gpu
