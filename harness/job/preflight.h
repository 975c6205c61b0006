#pragma once

#include <string>

#include "harness/job/plan.h"

namespace mlbench {

/// Checks what can be known before queueing, and returns what the benchmark's `preflight` printed.
/// Throws InputError if the job would fail.
std::string run_preflight(const Plan& plan, const Path& run_directory);

}  // namespace mlbench
