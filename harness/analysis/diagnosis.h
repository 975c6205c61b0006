#pragma once

#include <vector>

#include "harness/analysis/finding.h"
#include "harness/analysis/run.h"

namespace mlbench::analysis {

/// What is wrong with a run, the most telling first; nothing for a healthy one. A trial that was
/// slow or failed is told together with the fault that sets it apart from the other trials.
std::vector<Finding> diagnose(const Run& run);

}  // namespace mlbench::analysis
