#pragma once

#include "harness/checks/rules.h"
#include "harness/runner/job_context.h"

namespace mlbench {

/// Follows the trials of a batch script by the logs that it writes: `<anything>_<n>.log` is that of
/// its nth, from 1. Each is linked as the result file as it appears, and concluded as soon as it
/// has a run_stop or the next begins, so that a job that dies loses no finished trial.
class ScriptLogs {
 public:
  /// `trials` are the run's numbers for the script's trials.
  ScriptLogs(const JobContext& context, Path folder, std::vector<int> trials)
      : context_(context),
        folder_(std::move(folder)),
        trials_(std::move(trials)),
        needs_whole_log_(checks::rules_of(context.plan().settings).has_patterns()) {}

  void look();
  /// Once the script has ended. Returns the number of trials that have a result.
  int finish(const ExitStatus& exit, bool cut_short);

 private:
  std::vector<Path> logs_of(size_t number) const;
  void link_as_result(const Path& log);
  /// Of the open trial's logs, such as a raw and a sorted one, takes the one that says most.
  mllog::Summary choose_log();
  /// `exit` is the script's, if it ended during this trial.
  void conclude(const mllog::Summary& log, bool cut_short, const ExitStatus& exit = {});
  /// Moves on to each trial whose log has appeared.
  void advance(bool cut_short);

  const JobContext& context_;
  Path folder_;
  std::vector<int> trials_;
  bool needs_whole_log_;  ///< A pattern may match after the run_stop.
  size_t begun_ = 0;
  int concluded_ = 0;
  std::optional<Attempt> open_;
  Path linked_;
  Stopwatch clock_;
  Seconds next_reading_{0};
};

}  // namespace mlbench
