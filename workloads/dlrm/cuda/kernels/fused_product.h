#pragma once

#include "workloads/dlrm/cuda/kernels/elementwise.h"

namespace mlbench::dlrm::gpu {

/// Whether a kernel may fill the whole GPU, or should leave some multiprocessors to the NCCL
/// kernels that run beside it.
enum class Occupancy { kWholeGpu, kBesideCollectives };

/// Whether fused_product() can multiply these matrices. It needs bf16, a Hopper GPU, a multiple of
/// 128 result columns, and an inner size that is a multiple of 64.
bool can_fuse(const cuda::Matrix& a, const cuda::Matrix& b);

/// Multiplies `a` by `b` and applies `work` to the result in one kernel, without writing the
/// product to global memory. Only `b` may be transposed. Throws if the compiler gave the kernel too
/// few registers to run.
void fused_product(const cuda::Matrix& a, const cuda::Matrix& b, const Elementwise& work,
                   Occupancy occupancy, cudaStream_t stream);
int fused_partial_count(const cuda::Matrix& result, Occupancy occupancy);

}  // namespace mlbench::dlrm::gpu
