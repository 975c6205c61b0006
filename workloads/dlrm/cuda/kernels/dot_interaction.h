#pragma once

#include "workloads/common/cuda/matrix.h"

namespace mlbench::dlrm::gpu {

/// Sets each row of `output` to the first vector of x0's row, and the products of its pairs. What
/// lies beyond those is padding, and must be zero.
void dot_forward(const cuda::Matrix& x0, int dim, const cuda::Matrix& output, cudaStream_t stream);

void dot_backward(const cuda::Matrix& x0, int dim, const cuda::Matrix& output_gradient,
                  const cuda::Matrix& x0_gradient, cudaStream_t stream);

}  // namespace mlbench::dlrm::gpu
