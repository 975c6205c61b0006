#pragma once

#include <functional>

#include "harness/job/run_state.h"
#include "mllog/summary.h"

namespace mlbench {

/// What the parts of a job runner share: the plan, the launcher, and the records that they write.
class JobContext {
 public:
  JobContext(const RunDirectory& run, int job);

  /// With the data where the trials are to find it.
  const Plan& plan() const { return plan_; }
  /// The run as jobs before this one, or this one before a requeue, left it.
  const RunState& earlier() const { return earlier_; }
  const RunDirectory& directory() const { return earlier_.directory; }
  const Launcher& launcher() const { return *launcher_; }
  int job() const { return job_; }

  void begin();
  void finish(const Verdict& verdict);
  bool asked_to_stop() const;
  /// Whether a step's failure is the end of the job rather than its own fault. It may take a
  /// second.
  bool is_being_ended() const;
  /// Whether a later job, or this one started again elsewhere, has taken the run over.
  bool superseded() const;
  /// Why the run directory takes no more data; empty if it does.
  std::string write_obstacle() const;

  /// Sets aside the log of the trial's last attempt, and records a new one.
  Attempt begin_attempt(int trial) const;
  void finish_attempt(Attempt& attempt, const Verdict& verdict) const;
  /// A trial has a target if its benchmark is an MLPerf one, or if it logs a run.
  Verdict judge(const ExitStatus& exit, const mllog::Summary& log) const;
  /// The verdict on a step that had to be ended.
  Verdict overran() const;

  /// Spares a process from kill_leftovers().
  void keep(pid_t process) { kept_.push_back(process); }
  void kill_leftovers() const;

 private:
  /// On a full disk, gives up the space that begin() reserved.
  void record(const std::function<void()>& write) const;

  RunState earlier_;
  Plan plan_;
  int job_;
  std::unique_ptr<Launcher> launcher_;
  JobStatus status_;
  std::vector<pid_t> kept_;
};

/// Adds a line to the job's log.
void say(std::string_view message);

}  // namespace mlbench
