#pragma once

#include "harness/job/run_directory.h"

namespace mlbench {

/// The body of every job: runs the trials that have no result yet, beside the monitors. It ends
/// early on SIGTERM, leaves no process behind, and returns the job's exit code.
int run_job(const RunDirectory& run, int job);

}  // namespace mlbench
