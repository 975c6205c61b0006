#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "workloads/common/ranks.h"

namespace mlbench::cuda {

/// 0 where there is no driver.
int device_count();

struct Gpu {
  int ranks_on_it = 1;
  bool any_shared = false;  ///< Whether any two ranks of the job share one.
  int64_t free_bytes = 0;
  int ordinal = 0;  ///< CUDA's number for it in this process.
};

/// Gives the ranks of each host its GPUs in turn, using at most `gpus_per_node` if that is
/// positive, and makes this rank's the current one. Collective over all ranks. Throws Error if
/// there are too few.
Gpu claim_gpu(int gpus_per_node);

/// Of the current GPU.
int64_t free_bytes();
int multiprocessor_count();
int compute_capability();  ///< 90 for an H100.
/// Its model, and the versions of CUDA's libraries.
std::map<std::string, std::string> describe_gpu();

}  // namespace mlbench::cuda
