#pragma once

#include <string>
#include <vector>

#include "harness/job/plan.h"
#include "harness/job/records.h"

namespace mlbench {

/// The files of one run, which are the truth about it. docs/formats.md shows the layout.
/// Reading throws InputError for a damaged file or a newer format.
class RunDirectory {
 public:
  explicit RunDirectory(const Path& path);

  /// The path that create() tries first.
  static Path preferred_path(const Path& results, const Plan& plan);
  /// Makes an empty directory that no other submission gets, from any host.
  static RunDirectory create(const Path& results, const Plan& plan);

  const Path& path() const { return path_; }
  std::string id() const { return path_.filename(); }
  /// A directory counts as a run from the moment it has a plan.
  bool has_plan() const;
  /// Changes whenever a job is added or changes state, or the plan is replaced.
  int64_t stamp() const;

  Path plan_file() const { return path_ / "plan.json"; }
  Path job_script(int job) const { return job_file(job, ".sh"); }
  Path job_log(int job) const { return job_file(job, ".log"); }
  /// What the launcher calls the job.
  std::string job_name(int job) const;
  Path affinity_file(int job) const { return job_file(job, ".affinity"); }
  /// Space that a job holds, so that it can still say what happened when the disk is full.
  Path reserve_file(int job) const { return job_file(job, ".reserve"); }
  /// Holds the nodes' answers while the job asks them about themselves.
  Path survey_log(int job) const { return job_file(job, ".survey"); }
  Path survey_file(int job) const { return job_file(job, ".nodes.json"); }
  Path checks_file(const Attempt& attempt) const;
  /// For the logs of an attempt that runs on each node or pair.
  Path step_folder(const Attempt& attempt) const;
  Path hook_folder(int job) const { return path_ / "hooks" / std::to_string(job); }
  Path telemetry_folder(int job) const { return path_ / "telemetry" / std::to_string(job); }
  /// The log of a trial's newest attempt.
  Path result_file(int trial) const;
  Path log_of(const Attempt& attempt) const;

  Plan read_plan() const;
  std::vector<Job> read_jobs() const;
  /// By trial, then number.
  std::vector<Attempt> read_attempts() const;

  void write_plan(const Plan& plan) const;
  void write_submission(int job, const JobSubmission& submission) const;
  /// The same for a new job. False if somebody else has added that job.
  bool claim_job(int job, const JobSubmission& submission) const;
  void write_telemetry_settings(const Plan& plan) const;
  void write_status(int job, const JobStatus& status) const;
  void write_end(int job, const Verdict& end) const;
  void withdraw_end(int job) const { fs::remove(job_file(job, ".end.json")); }
  void write_attempt(const Attempt& attempt) const;
  void set_cancel_requested(int job, bool requested) const;
  bool cancel_requested(int job) const;
  /// Moves an attempt's log out of `result_<i>.txt`, to make way for the next attempt's.
  void set_log_aside(const Attempt& attempt) const;

 private:
  Path job_file(int job, std::string_view suffix) const;
  Path attempt_file(const Attempt& attempt, std::string_view suffix) const;

  Path path_;
};

}  // namespace mlbench
