#pragma once

#include "workloads/common/cuda/runtime.h"
#include "workloads/dlrm/model/routing.h"

namespace mlbench::dlrm::gpu {

/// Sets a group's rows on the GPU to the very values that dlrm::initialize_rows gives on the host.
void initialize_rows(const ModelSpec& spec, const ShardGroup& group, uint64_t seed, float* rows,
                     cudaStream_t stream);

}  // namespace mlbench::dlrm::gpu
