#pragma once

#include "harness/job/job_context.h"
#include "harness/job/standing_step.h"

namespace mlbench {

/// Starts a monitor on each node, and returns once each has its first sample. They run for as long
/// as the result lives. Trouble with them is reported and never harms the job.
std::unique_ptr<StandingStep> start_monitors(JobContext& context);

}  // namespace mlbench
