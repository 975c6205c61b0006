#pragma once

#include "workloads/dlrm/prepare/row_feed.h"
#include "workloads/dlrm/prepare/workspace.h"

namespace mlbench::dlrm::prepare {

/// What a sample takes in the work files beyond its own size, at most.
inline constexpr int64_t kShuffleBytes = 24;

/// Shuffles the first `shuffled_rows` samples as `numpy.random.shuffle` does after
/// `numpy.random.seed(seed)`, and leaves the rest in order.
///
/// Each sample is dealt, with its destination, to a file for a range of destinations that fits in
/// memory, so all reading and writing is sequential. Afterwards `data` is no longer needed.
RowFeed shuffle(const Dataset& data, const SpentFiles& spent, int64_t shuffled_rows, uint32_t seed,
                Workspace& workspace);

}  // namespace mlbench::dlrm::prepare
