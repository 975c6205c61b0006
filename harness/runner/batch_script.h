#pragma once

#include "harness/runner/job_context.h"

namespace mlbench {

/// Runs the plan's `batch_script` once, for the trials that have no result, and records the logs
/// that it writes as their attempts. Returns false if the job was stopped; throws Error if the
/// script ends before its last trial.
bool run_batch_script(const JobContext& context);

}  // namespace mlbench
