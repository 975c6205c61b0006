#pragma once

#include "workloads/common/ranks.h"
#include "workloads/dlrm/backend.h"

namespace mlbench::dlrm {

/// This rank's GPU; see cuda::claim_gpu. With `portable_kernels`, none that is written for one
/// architecture is used.
std::unique_ptr<Device> open_gpu(const Ranks& ranks, int gpus_per_node, bool portable_kernels);

}  // namespace mlbench::dlrm
