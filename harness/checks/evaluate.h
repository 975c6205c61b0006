#pragma once

#include "harness/checks/log_findings.h"

namespace mlbench::checks {

/// Every check of a trial, condensed: those of each step's log, then references, limits, outliers
/// and facts across them.
Findings evaluate(const std::vector<Step>& steps, const Rules& rules);

struct Conclusion {
  Outcome outcome = Outcome::kPassed;
  std::string reason;
};

/// Failed if any check has, and skipped if every step was.
Conclusion conclude(const std::vector<Check>& checks);

}  // namespace mlbench::checks
