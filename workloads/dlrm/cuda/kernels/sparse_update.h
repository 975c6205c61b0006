#pragma once

#include "workloads/common/cuda/matrix.h"
#include "workloads/dlrm/cuda/kernels/rows.h"
#include "workloads/dlrm/cuda/kernels/slot_sort.h"

namespace mlbench::dlrm::gpu {

/// Sums the gradients of each distinct slot's lookups, and uses each sum once.
class SparseUpdate {
 public:
  SparseUpdate(const SortedLookups& lookups, int dim);

  /// `gradients` has the shape of the pooled matrix. `rate` is on the GPU.
  void optimize(const cuda::Matrix& gradients, const Rows& rows, const float* rate,
                cudaStream_t stream) const;
  /// Stores each sum at its slot of `sums`, and leaves the other rows alone.
  void store_sums(const cuda::Matrix& gradients, float* sums, cudaStream_t stream) const;

 private:
  template <typename Use>
  void run(const cuda::Matrix& gradients, Use use, cudaStream_t stream) const;

  SortedLookups lookups_;
  int dim_;
  cuda::Buffer<float> span_sums_;
};

}  // namespace mlbench::dlrm::gpu
