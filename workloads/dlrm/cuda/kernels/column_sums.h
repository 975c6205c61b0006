#pragma once

#include "workloads/common/cuda/runtime.h"

namespace mlbench::dlrm::gpu {

/// A bias's gradient is a sum over the batch. The kernel that has the terms in registers leaves one
/// partial sum for each of its blocks, which keeps the order fixed, and these are added up later.
struct PartialSums {
  float* partials;  ///< `count` rows of `columns`.
  int count;
  int columns;
  float* total;
};

/// Finishes all the sums in one launch. `widest` is the most columns that any has.
void finish_sums(const cuda::Buffer<PartialSums>& sums, int widest, cudaStream_t stream);

}  // namespace mlbench::dlrm::gpu
