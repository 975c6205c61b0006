#pragma once

#include <functional>

#include "workloads/dlrm/prepare/segmented_file.h"

namespace mlbench::dlrm::prepare {

/// Hands a column's ids to its argument, piece by piece and in order.
using IdStream = std::function<void(const std::function<void(std::span<const uint32_t>)>&)>;

/// Writes each of `rows` ids' number, counting from 0 in order of first appearance, to `numbers` as
/// an int32, and returns how many ids are distinct. What does not fit in `memory_bytes` spills into
/// the folder `spill`; the time stays linear.
int64_t renumber(const IdStream& ids, int64_t rows, const SegmentedFile& numbers, const Path& spill,
                 int64_t memory_bytes);

}  // namespace mlbench::dlrm::prepare
