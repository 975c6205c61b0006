#pragma once

#include "harness/job/run_directory.h"

namespace mlbench {

/// The body of every job: runs the trials that have no result yet, beside the monitors. It ends
/// early on SIGTERM, leaves no process behind, and returns the job's exit code. Given the `setup`
/// line that failed, it only records that.
int run_job(const RunDirectory& run, int job, const std::string& failed_setup = "");

}  // namespace mlbench
