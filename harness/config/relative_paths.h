#pragma once

#include "harness/config/settings.h"

namespace mlbench {

/// Anchors each relative path at the file that names it, or else at the current folder. A program
/// is sought there first, and otherwise left to the working directory or the PATH.
void anchor_paths(Settings& settings);

}  // namespace mlbench
