#pragma once

#include <vector>

#include "harness/analysis/comparison.h"

namespace mlbench::analysis {

/// Why B's successful trials took longer to train than A's, or less long. Nothing unless both have
/// a time to train.
///
/// Time is samples x (training + evaluation time a sample). The change in each factor is weighed by
/// the other's mean over both sides, so the parts add up exactly and only change sign if A and B
/// change places.
std::vector<Cause> split_difference(const Run& a, const Run& b);

}  // namespace mlbench::analysis
