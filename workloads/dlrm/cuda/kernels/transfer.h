#pragma once

#include "workloads/common/cuda/matrix.h"

namespace mlbench::dlrm::gpu {

/// A Transfer of the routing, with its owner's exchange buffer.
struct VectorRoute {
  void* buffer;
  int buffer_vectors;  ///< For each sample.
  int buffer_vector;
  int x0_vector;
  bool first_of_table;
};

/// Sums each table's vectors from the owners' buffers into x0.
void gather_pooled(const cuda::Buffer<VectorRoute>& routes, int dim, const cuda::Matrix& x0,
                   cudaStream_t stream);

/// Copies each table's part of x0's gradient into its owners' buffers.
void scatter_gradients(const cuda::Buffer<VectorRoute>& routes, int dim,
                       const cuda::Matrix& x0_gradient, cudaStream_t stream);

}  // namespace mlbench::dlrm::gpu
