#pragma once

#include "workloads/dlrm/cuda/kernels/pool.h"
#include "workloads/dlrm/cuda/kernels/sparse_update.h"
#include "workloads/dlrm/cuda/kernels/unpack.h"

namespace mlbench::dlrm::gpu {

/// A rank's lookups in the tables that it holds whole: the replicated tables, or all tables if
/// there is only one rank. Every sample makes the same number of lookups, so their slots (row
/// indices) form a matrix.
class LocalLookups {
 public:
  LocalLookups(const ShardGroup& group, int samples, int dim);

  /// The buffer in which unpack() stores the row indices that a batch looks up.
  SlotMatrix matrix() const {
    return {slots_.data(), columns_.data(), static_cast<int>(columns_.size())};
  }

  void pool(const Rows& rows, const cuda::Matrix& x0, cudaStream_t stream) const;
  void sort(cudaStream_t stream) const;
  /// These two methods sum each distinct row's gradients, and apply or store the sums, as
  /// SparseUpdate does. Call sort() first.
  void optimize(const cuda::Matrix& x0_gradient, const Rows& rows, const float* rate,
                cudaStream_t stream) const;
  void store_sums(const cuda::Matrix& x0_gradient, float* sums, cudaStream_t stream) const;

 private:
  int dim_;
  cuda::Buffer<ShardKeys> columns_;
  cuda::Buffer<Bag> bags_;
  cuda::Buffer<uint32_t> slots_;
  cuda::Buffer<uint32_t> vectors_;
  cuda::Buffer<int> count_;
  SlotSort sort_;
  SparseUpdate update_;
};

}  // namespace mlbench::dlrm::gpu
