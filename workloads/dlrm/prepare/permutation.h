#pragma once

#include "workloads/dlrm/prepare/progress.h"
#include "workloads/dlrm/prepare/work_file.h"

namespace mlbench::dlrm::prepare {

inline constexpr int64_t kMostShuffledRows = UINT32_MAX;

/// Writes, for each of `rows` rows in turn, the place to which `numpy.random.seed(seed)` and
/// `numpy.random.shuffle` move it, as a uint32. What does not fit in `memory_bytes` spills into the
/// folder `spill`; the time stays linear.
void write_destinations(int64_t rows, uint32_t seed, const WorkFile& destinations,
                        const Path& spill, int64_t memory_bytes, Progress& progress);

}  // namespace mlbench::dlrm::prepare
