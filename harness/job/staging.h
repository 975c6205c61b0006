#pragma once

#include <vector>

#include "harness/job/plan.h"

namespace mlbench {

/// A file or folder, and its copy on a node's own disk.
struct StagedCopy {
  Path source;
  Path target;
};

/// The user's folder below `data.stage_to`.
Path staging_folder(const Plan& plan);

/// What each node copies. A source has the same target in every run, so later jobs reuse the copy.
std::vector<StagedCopy> staged_copies(const Plan& plan);

/// The plan with its `data` keys naming the copies.
Plan with_staged_data(Plan plan);

}  // namespace mlbench
