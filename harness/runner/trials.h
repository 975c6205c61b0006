#pragma once

#include "harness/checks/admission.h"
#include "harness/runner/job_context.h"

namespace mlbench {

/// Runs the plan's `command` for each trial that has no result. Returns whether it got through
/// them.
bool run_trials(const JobContext& context, const checks::Admission& admission);

/// Gives each of those trials the state `skipped`.
void skip_trials(const JobContext& context, const std::string& reason);

}  // namespace mlbench
