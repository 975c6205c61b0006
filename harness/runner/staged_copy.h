#pragma once

#include <cstdint>
#include <vector>

#include "harness/job/staging.h"
#include "support/files.h"

namespace mlbench {

/// Makes each target, which lies in `folder`, the same as its source, and returns the bytes copied.
/// A file of the same size and time is kept, and links are followed. Jobs that share the folder
/// take turns. Throws Error, before copying anything, if the disk lacks the space.
uintmax_t update_copies(const Path& folder, const std::vector<StagedCopy>& copies);

}  // namespace mlbench
