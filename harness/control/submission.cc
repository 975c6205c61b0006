#include "harness/control/submission.h"

#include <algorithm>
#include <map>
#include <span>

#include "harness/config/config_script.h"
#include "harness/control/notification.h"
#include "harness/control/polling.h"
#include "harness/job/job_script.h"
#include "harness/job/preflight.h"
#include "harness/run/retries.h"
#include "launchers/local.h"
#include "support/error.h"

namespace mlbench {
namespace {

/// Enforces `--max-running`. Jobs are assigned round-robin to that many chains ("lanes"), and each
/// job depends on all earlier jobs of its lane. Depending only on the previous job would let a job
/// start early when that one is cancelled in the queue.
class Lanes {
 public:
  explicit Lanes(int count) : lanes_(count) {}

  std::vector<JobHandle> ahead_of_next() const {
    return lanes_.empty() ? std::vector<JobHandle>() : lanes_[jobs_added_ % lanes_.size()];
  }

  /// Appends a run's job to the next lane. `waits_for_lane` says whether the job depends on the
  /// lane's earlier jobs. If a local job does, the earlier jobs are dropped from the lane, because
  /// await_turn() follows the dependencies of local jobs recursively.
  void add(const Run& run, bool waits_for_lane) {
    if (lanes_.empty()) return;
    std::vector<JobHandle>& lane = lanes_[jobs_added_++ % lanes_.size()];
    JobHandle job = *run.newest_job().submission.handle;
    if (!run.plan.launcher()->has_queue()) {
      job.name = run.directory.submission_file(run.newest_job().index)
                     .lexically_relative(run.directory.path().parent_path());
      if (waits_for_lane) lane.clear();
    }
    lane.push_back(job);
  }

 private:
  std::vector<std::vector<JobHandle>> lanes_;
  size_t jobs_added_ = 0;
};

/// Keeps separate Lanes for each system, so that `--max-running` applies to each separately. All
/// systems that run on this host count as one.
class LanesBySystem {
 public:
  Lanes& of(const Plan& plan) {
    const bool local = plan.launcher()->runs_on_this_host();
    return lanes_.try_emplace(local ? "" : plan.system, plan.max_running).first->second;
  }

 private:
  std::map<std::string, Lanes> lanes_;
};

/// Returns the record that is written before the launcher is called, so that a job never exists
/// without a trace in its run directory.
JobSubmission initial_submission(bool held) {
  return {.submitted_ms = now_ms(), .submitter = own_process_handle(), .held = held};
}

void start_job(Run& run, Lanes& lanes) {
  const RunDirectory& directory = run.directory;
  Job& job = run.jobs.back();
  const JobRequest request{.name = directory.job_name(job.index),
                           .script = directory.job_script(job.index),
                           .output = directory.job_log(job.index),
                           .folder = directory.path(),
                           .environment = run.plan.job_environment(),
                           .held = job.submission.held,
                           .after = lanes.ahead_of_next()};
  job.submission.after = request.after;
  // Record only the last dependency. Slurm has the whole list, and recording that list for every
  // job would take space quadratic in the size of the group.
  if (run.plan.launcher()->has_queue() && !request.after.empty())
    job.submission.after = {request.after.back()};
  write_atomically(request.script, job_script(run.plan, directory.path(), job.index));
  if (!request.after.empty()) directory.write_submission(job.index, job.submission);
  job.submission.handle = run.plan.launcher()->start(run.plan.launch, request);
  directory.write_submission(job.index, job.submission);
  lanes.add(run, true);
}

void release(Run& run) {
  Job& job = run.jobs.back();
  const int64_t released_ms = now_ms();
  run.plan.launcher()->release(*job.submission.handle);
  job.submission.released_ms = released_ms;
  run.directory.write_submission(job.index, job.submission);
}

std::vector<Run> create_runs(std::vector<Plan> plans, const Path& results, bool hold) {
  std::vector<Path> made;
  std::vector<Run> runs;
  try {
    for (Plan& plan : plans) {
      if (!runs.empty()) plan.submitted_ms = runs[0].plan.submitted_ms;
      const RunDirectory directory = RunDirectory::create(results, plan);
      made.push_back(directory.path());
      plan.group = made[0].filename().string() + (plans.size() > 1 ? "_group" : "");
      plan.position = static_cast<int>(runs.size());
      plan.group_size = static_cast<int>(plans.size());
      // Hold a group's jobs until Slurm has accepted all of them.
      const bool held = hold || (plans.size() > 1 && plan.launcher()->has_queue());
      Job job{.submission = initial_submission(held)};
      if (const std::string reason = plan.reason_to_skip(); !reason.empty()) {
        job.end = {RunState::kSkipped, reason};
        directory.write_end(0, *job.end);
      }
      directory.write_submission(0, job.submission);
      directory.write_telemetry_settings(plan);
      directory.write_plan(plan);
      runs.push_back({.path = directory.path(),
                      .directory = directory,
                      .plan = std::move(plan),
                      .jobs = {job}});
    }
  } catch (const Error&) {
    for (const Path& path : made) fs::remove_all(path);
    throw;
  }
  return runs;
}

/// Starts the job that Resumption::with_next_job() added to the run.
void start_further_job(Run& run, Lanes& lanes) {
  const Job& job = run.newest_job();
  if (!run.directory.claim_job(job.index, job.submission)) {
    throw InputError("{} has just been resumed by another command", run.directory.id());
  }
  try {
    start_job(run, lanes);
  } catch (const InputError&) {
    // The launcher refused the job, so remove its records. That also undoes the changes to the
    // settings that this `resume` made.
    run.directory.set_cancel_requested(job.index, false);
    fs::remove(run.directory.job_script(job.index));
    fs::remove(run.directory.submission_file(job.index));
    throw;
  }
}

}  // namespace

std::vector<Run> submit(std::vector<Plan> plans, const Path& results, bool hold) {
  LanesBySystem lanes;
  std::vector<Run> runs = create_runs(std::move(plans), results, hold);
  try {
    for (Run& run : runs) {
      if (!run.over()) start_job(run, lanes.of(run.plan));
    }
    // Release the jobs inside the `try`, because Slurm may still refuse one here. It accepts a held
    // job that it could never run, and rejects such a job only on release.
    for (Run& run : runs) {
      if (!run.over() && run.newest_job().submission.held && !hold) release(run);
    }
  } catch (const InputError&) {
    cancel(runs);
    for (const Run& run : runs) fs::remove_all(run.directory.path());
    throw;
  } catch (const Error& error) {
    start_watcher(runs);
    throw Error(
        "{0}\n'mlbench status {1}' will show what was queued, and 'mlbench resume {1}' "
        "submits the rest.",
        error.what(), shell_quote(runs[0].plan.group));
  }
  start_watcher(runs);
  return runs;
}

std::vector<Run> resume(std::vector<Run> group, const Resumption& resumption) {
  consult_launchers(group);
  LanesBySystem lanes;
  std::vector<Run> resumed;
  for (const Run& run : group) {
    if (!run.over() && run.newest_job().submission.handle) lanes.of(run.plan).add(run, false);
    if (run.held() && resumption.changes.empty()) resumed.push_back(run);
    if (!run.over() || run.is_foreign() || run.state() == RunState::kSkipped) continue;
    Run next = resumption.with_next_job(run, initial_submission(false));
    if (trials_due(next).empty()) continue;
    run_preflight(next.plan, next.directory.path());
    if (!next.plan.config_script.empty()) {
      next.plan.environment = source_config_script(next.plan.settings).environment;
    }
    resumed.push_back(std::move(next));
  }
  if (resumed.empty()) {
    constexpr size_t kMostNamed = 5;
    std::ranges::stable_partition(group, [](const Run& run) { return !run.is_good(); });
    Strings reasons;
    for (const Run& run : std::span(group).first(std::min(group.size(), kMostNamed))) {
      reasons.push_back(resumption.why_not(run));
    }
    if (group.size() > kMostNamed)
      reasons.push_back(fmt::format("and {} more", group.size() - kMostNamed));
    throw InputError("nothing to resume: {}", join(reasons, "\n"));
  }
  // Watch the whole group, because the run that has the `notify` command may not be among those
  // resumed.
  const auto watch = [&] { start_watcher(Notification(resumed[0]).runs()); };
  try {
    for (Run& run : resumed) {
      if (run.newest_job().submission.handle) {
        release(run);
      } else {
        start_further_job(run, lanes.of(run.plan));
      }
    }
  } catch (const Error&) {
    watch();
    throw;
  }
  watch();
  return resumed;
}

void cancel(const std::vector<Run>& runs) {
  // Cancel in reverse order, because cancelling an earlier job would start the job that waits for
  // it.
  for (size_t i = runs.size(); i-- > 0;) {
    const Run& run = runs[i];
    const Job& job = run.newest_job();
    if (run.over()) continue;
    // Record the cancellation first, so that any process that sees the job end knows why.
    run.directory.set_cancel_requested(job.index, true);
    if (!job.submission.handle) continue;  // A later poll finds the job and cancels it.
    if (run.plan.launcher()->runs_on_this_host() && job.submission.handle->cluster != host_name()) {
      warn(fmt::format(
          "{} was started on {}. It counts as cancelled; if its job is still alive there, it stops "
          "when it sees the request",
          run.id(), job.submission.handle->cluster));
      continue;
    }
    try {
      run.plan.launcher()->cancel(*job.submission.handle);
    } catch (const Error&) {
      run.directory.set_cancel_requested(job.index, false);
      throw;
    }
  }
}

}  // namespace mlbench
