#pragma once

#include <string>

#include "harness/job/run_state.h"

namespace mlbench {

/// Checks what can be known before queueing, and returns what the benchmark's `preflight` printed.
/// Throws InputError if the job would fail.
std::string run_preflight(const Plan& plan, const Path& run_directory);

std::string job_script(const Plan& plan, const Path& run_directory, int job);

/// Makes the run directory and starts its first job. A job that is refused leaves nothing behind.
RunDirectory submit(Plan plan, const Path& results);

/// Starts a further job, which runs the trials that have no result.
void resume(const RunState& run);

/// Asks the newest job to stop. It may take a few seconds to do so.
void cancel(const RunState& run);

}  // namespace mlbench
