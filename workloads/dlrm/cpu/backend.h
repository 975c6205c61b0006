#pragma once

#include "workloads/common/ranks.h"
#include "workloads/dlrm/backend.h"

namespace mlbench::dlrm {

/// This rank's share of its host's CPUs and memory. OMP_NUM_THREADS overrides the thread count.
std::unique_ptr<Device> open_cpus(const Ranks& ranks);

}  // namespace mlbench::dlrm
