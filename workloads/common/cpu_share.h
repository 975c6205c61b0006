#pragma once

#include "workloads/common/ranks.h"

namespace mlbench {

struct CpuShare {
  int threads = 1;
  bool crowded = false;  ///< There are more ranks on its CPUs than there are CPUs.
};

/// Sets OpenMP's threads to this rank's share of the CPUs, or to $OMP_NUM_THREADS, less `spared`.
/// Ranks that may run on the same CPUs split them. Collective.
CpuShare take_cpu_share(const Ranks& ranks, int spared = 0);

}  // namespace mlbench
