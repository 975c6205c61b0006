#pragma once

#include <string>
#include <vector>

#include "harness/analysis/run.h"

namespace mlbench::analysis {

/// The runs that a reference names in a results folder, as Results::select() takes it.
std::vector<Run> read_runs(const Path& results, const std::string& reference);

/// A run directory, a log or a folder of logs. Throws InputError unless it is exactly one run or
/// one set of logs.
Run read_path(const std::string& target);

}  // namespace mlbench::analysis
