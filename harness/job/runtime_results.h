#pragma once

#include "harness/job/run_directory.h"

namespace mlbench {

/// Saves what `find_runtime` says of the run as runtime_results.txt. A failure is only reported.
void write_runtime_results(const RunDirectory& run);

}  // namespace mlbench
