#pragma once

#include <string>

#include "harness/job/plan.h"

namespace mlbench {

/// One line: "dlrm_dcnv2 (quick) on local: 3 trials, 1 node, 1 rank".
std::string plan_headline(const Plan& plan);

/// What `--dry-run` shows: each value with its origin, the preflight's output and the job script.
std::string dry_run_text(const Plan& plan, const Path& run_directory, const std::string& preflight);
std::string dry_run_json(const Plan& plan, const Path& run_directory, const std::string& preflight);

}  // namespace mlbench
