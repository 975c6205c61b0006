#pragma once

#include "harness/checks/rules.h"

namespace mlbench::checks {

/// One start of a workload, on the whole job or a part of it.
struct Step {
  Place place;
  Outcome outcome = Outcome::kPassed;  ///< Going by its exit status and its target.
  std::string reason;
  Path log;              ///< Empty if it was not started.
  std::string log_name;  ///< Within the run directory.
};

/// What one step's log shows by itself: patterns, metrics, facts and skips. The first check, of the
/// kind "run", is the step's own outcome.
Findings examine(const Step& step, const Rules& rules);

}  // namespace mlbench::checks
