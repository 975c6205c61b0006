#pragma once

#include "workloads/common/cuda/matrix.h"
#include "workloads/dlrm/cuda/kernels/rows.h"
#include "workloads/dlrm/model/routing.h"

namespace mlbench::dlrm::gpu {

/// Sums each bag's rows into its vector of `pooled`, for each sample. `slots` has `columns` a
/// sample.
void pool(const Rows& rows, int dim, const uint32_t* slots, int columns,
          const cuda::Buffer<Bag>& bags, const cuda::Matrix& pooled, cudaStream_t stream);

}  // namespace mlbench::dlrm::gpu
