#pragma once

#include "workloads/common/ranks.h"

namespace mlbench {

/// How many ranks, with this one, may run on just the CPUs that this one may. Ranks that are not
/// bound apart must split them. Collective.
int ranks_on_same_cpus(const Ranks& ranks);

}  // namespace mlbench
