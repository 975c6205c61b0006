#pragma once

#include "workloads/dlrm/cuda/kernels/elementwise.h"

namespace mlbench::dlrm::gpu {

/// Whether fused_product() can multiply these: in bf16 on a Hopper GPU, with a result of whole
/// strips of 128 columns and an inner size that is a multiple of 64.
bool can_fuse(const cuda::Matrix& a, const cuda::Matrix& b);

/// apply(work, a b), without the product ever going to memory. `b` may be transposed; `a` may not.
void fused_product(const cuda::Matrix& a, const cuda::Matrix& b, const Elementwise& work,
                   cudaStream_t stream);
int fused_partial_count(const cuda::Matrix& result);

}  // namespace mlbench::dlrm::gpu
