#pragma once

#include "harness/job/run_directory.h"

namespace mlbench::metrics {

/// Keeps a job's monitors told of the trial that runs and of its workload's figures, until standard
/// input closes.
void relay_trials(const RunDirectory& run, int job);

}  // namespace mlbench::metrics
