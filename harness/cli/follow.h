#pragma once

#include <vector>

#include "harness/cli/common_options.h"

namespace mlbench::cli {

/// Keeps runs up to date: their files at each call, their launchers ever less often.
class Watcher {
 public:
  explicit Watcher(std::vector<RunState>& runs) : runs_(runs) {}

  /// Returns whether all are over.
  bool refresh();

 private:
  std::vector<RunState>& runs_;
  Stopwatch watching_;
  Seconds last_query_{0};
  Seconds next_query_{0};
  Seconds calm_at_{0};  ///< When we last had no reason to expect a change.
};

/// Shows progress on stderr until all the runs are over. Once stop signals are being caught, one of
/// them cancels the runs.
void follow(std::vector<RunState>& runs);

/// What comes after starting jobs: follows them if none is Slurm's or if `wait`, or says how to.
/// Returns the exit code.
int attend(std::vector<RunState> runs, const CommonOptions& options, bool wait);

}  // namespace mlbench::cli
