#pragma once

#include <string>

#include "harness/job/run_state.h"

namespace mlbench {

std::string job_script(const Plan& plan, const Path& run_directory, int job);

/// Makes a run directory for each plan, as one group, and starts their jobs. If any is refused,
/// none runs and nothing is left behind.
std::vector<RunState> submit(std::vector<Plan> plans, const Path& results, bool hold);

/// Releases the runs that are held, and starts a further job for each that has ended with trials
/// missing. Returns those runs.
std::vector<RunState> resume(std::vector<RunState> group);

/// Asks the newest job of each run that is not over to stop. It may take a few seconds to do so.
void cancel(const std::vector<RunState>& runs);

}  // namespace mlbench
