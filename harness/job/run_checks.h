#pragma once

#include "harness/checks/blame.h"
#include "harness/job/run_state.h"

namespace mlbench {

/// All that a run's checks found. Every run has some, if only how each trial ended.
struct RunChecks {
  std::string id;
  std::string title;  ///< "comm (pairs) nodes=2"
  std::string system;
  Verdict verdict;
  std::string cpu;  ///< Several are joined by commas; empty if no job has looked.
  std::string accelerator;
  std::optional<double> seconds;  ///< That its jobs ran.
  /// The checks of its newest job's nodes, then the checks, metrics and facts of each trial.
  checks::Findings findings;
  /// Whether there is more to it than how its trials ended and that its program loads.
  bool has_checks = false;
  Strings caveats;  ///< Only a summary of several runs reads them from the logs.
};

/// Throws InputError for a damaged file.
RunChecks checks_of(const RunState& run);

/// The `cpu` and `accelerator` of each node of each job.
std::vector<checks::Fact> processors_of(const RunState& run);

}  // namespace mlbench
