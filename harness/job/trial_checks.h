#pragma once

#include "harness/checks/log_findings.h"
#include "harness/job/run_directory.h"

namespace mlbench {

/// Applies the plan's checks to an attempt's steps, records them, and returns its final verdict.
Verdict check_steps(const Plan& plan, const RunDirectory& run, const Attempt& attempt,
                    const std::vector<checks::Step>& steps);

/// The same for an attempt of one step, given what its exit status and target say. One that was
/// interrupted stays so.
Verdict check_trial(const Plan& plan, const RunDirectory& run, const Attempt& attempt,
                    const Verdict& so_far);

}  // namespace mlbench
