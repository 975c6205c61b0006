#pragma once

#include "harness/archive/listing.h"
#include "harness/job/run_state.h"

namespace mlbench::archiving {

/// Writes the runs, without their secrets, as one .tar.gz that appears whole or not at all. Throws
/// InputError if one has not ended.
Listing pack(const std::vector<RunState>& runs, const Path& file);

}  // namespace mlbench::archiving
