#pragma once

#include <cstddef>
#include <functional>

namespace mlbench {

/// Calls `read` with each index below `count`. A few threads hide a shared file system's delays; a
/// login node is no place for more. When all are done, rethrows the failure of the lowest index.
void read_side_by_side(size_t count, const std::function<void(size_t)>& read);

}  // namespace mlbench
