#pragma once

#include "harness/job/job_context.h"

namespace mlbench {

/// Runs the plan's `command` for each trial that has no result. Returns whether it got through
/// them.
bool run_trials(const JobContext& context);

}  // namespace mlbench
