#pragma once

#include <string>

#include "harness/job/plan.h"

namespace mlbench {

/// One line: "dlrm_dcnv2 (quick) on local: 3 trials, 1 node, 1 rank".
std::string plan_headline(const Plan& plan);

struct DryRun {
  Plan plan;
  Path run_directory;
  std::string preflight;
};

/// What `--dry-run` shows: each value with its origin, the preflight's output and the job script.
std::string dry_run_text(const std::vector<DryRun>& runs);
std::string dry_run_json(const std::vector<DryRun>& runs);

}  // namespace mlbench
