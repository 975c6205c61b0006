#pragma once

#include <cstdint>
#include <vector>

#include "support/files.h"

namespace mlbench {

/// A file or folder, and its copy on a node's own disk.
struct StagedCopy {
  Path source;
  Path target;
};

/// Makes each target, which lies in `folder`, the same as its source, and returns the bytes copied.
/// A file of the same size and time is kept, and links are followed. Jobs that share the folder
/// take turns. Throws Error, before copying anything, if the disk lacks the space.
uintmax_t update_copies(const Path& folder, const std::vector<StagedCopy>& copies);

}  // namespace mlbench
