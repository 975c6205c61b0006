#pragma once

#include "harness/checks/admission.h"
#include "harness/runner/job_context.h"

namespace mlbench {

/// Runs an attempt as a step on each admitted node or pair, checks them, and sets its exit code.
Verdict run_split_trial(const JobContext& context, const checks::Admission& admission,
                        Attempt& attempt, bool caches_cleared);

}  // namespace mlbench
