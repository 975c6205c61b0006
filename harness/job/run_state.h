#pragma once

#include <span>
#include <vector>

#include "harness/job/run_directory.h"

namespace mlbench {

/// A run as its directory, and its launcher if asked, show it at one moment.
struct RunState {
  RunDirectory directory;
  int64_t stamp = 0;
  Plan plan;
  std::vector<Job> jobs;
  std::vector<Attempt> attempts;
  JobReport report;  ///< On the newest job.

  static RunState read(const RunDirectory& directory);
  /// Reads the files again, keeping what the launcher last said.
  void reread();

  const Job& newest_job() const { return jobs.back(); }
  /// Whether nothing more will happen unless a job is added.
  bool over() const;
  Verdict verdict() const;
  /// An attempt that was running when its job died was interrupted.
  Verdict verdict_on(const Attempt& attempt) const;
  /// The attempt that counts for a trial, or null.
  const Attempt* newest_attempt(int trial) const;
  int trials_in(std::string_view wanted) const;
  int trials_succeeded() const { return trials_in(state::kSucceeded); }
  /// Those that have no result, good or bad.
  std::vector<int> missing_trials() const;
  /// Whether the newest job waits to be released.
  bool held() const;

  /// Once their job is dead: concludes the attempts that it left running although their
  /// logs had reached the target.
  void salvage_attempts();
};

/// Asks about the runs that are not over, with one query a launcher, and records in their
/// directories how any ended that could not say so themselves.
void consult_launchers(std::span<RunState> runs);

}  // namespace mlbench
