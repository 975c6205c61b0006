#include "harness/job/run_state.h"

#include <algorithm>

#include "harness/job/runtime_results.h"
#include "harness/job/trial_checks.h"
#include "mllog/summary.h"
#include "support/error.h"

namespace mlbench {
namespace {

bool has_state(const Job& job, std::string_view wanted) {
  return job.status && job.status->verdict.state == wanted;
}

/// How a job ended that its launcher no longer runs, given that it did not finish.
Verdict end_of(const Job& job, const JobReport& report) {
  if (job.cancel_requested || report.phase == JobPhase::kCancelled) return {state::kCancelled};
  if (has_state(job, state::kInterrupted)) {
    const std::string& reason = job.status->verdict.reason;
    return {state::kFailed,
            report.phase == JobPhase::kEnded ? report.detail + "; " + reason : reason};
  }
  return {report.phase == JobPhase::kForgotten ? state::kLost : state::kFailed, report.detail};
}

void take_report(RunState& run, JobReport report) {
  run.report = std::move(report);
  const JobPhase phase = run.report.phase;
  if (phase == JobPhase::kUnknown || phase == JobPhase::kQueued || phase == JobPhase::kRunning)
    return;
  // The job may have finished between our reading its files and our asking.
  const int asked_about = run.newest_job().index;
  run.reread();
  if (run.newest_job().index != asked_about) run.report = {};
  if (run.over() || run.newest_job().index != asked_about) return;
  Job& job = run.jobs.back();
  job.end = end_of(job, run.report);
  try {
    run.salvage_attempts();
    run.directory.write_end(job.index, *job.end);
    fs::remove(run.directory.reserve_file(job.index));
    if (!job.status || !job.status->finished_ms) write_runtime_results(run.directory);
  } catch (const std::runtime_error&) {
    // Somebody else's run: its owner's next command will record it.
  }
}

/// Seeks the job of a submission that has no handle. If that still leaves none, says what it means.
std::optional<JobReport> recover_handle(RunState& run) {
  // A request can be on its way for Slurm's MessageTimeout after its sender has died.
  constexpr int64_t kLongestRequestMs = 10'000;
  constexpr int64_t kLongestSubmissionMs = int64_t{10} * 60 * 1000;
  JobReport undecided{JobPhase::kUnknown, "its submission has not completed"};
  const std::optional<JobHandle> submitter = run.newest_job().submission.submitter;
  const JobPhase submitting =
      submitter ? make_launcher("local")->poll({*submitter})[0].phase : JobPhase::kUnknown;
  if (submitting == JobPhase::kRunning) return undecided;
  run.reread();  // The submitter may have finished since we read its file.
  Job& job = run.jobs.back();
  if (job.submission.handle) return std::nullopt;

  try {
    const auto launcher = make_launcher(run.plan.settings.text("launcher"));
    job.submission.handle = launcher->find(run.directory.job_name(job.index), run.directory.path());
    if (job.submission.handle) {
      if (job.cancel_requested) launcher->cancel(*job.submission.handle);
      run.directory.write_submission(job.index, job.submission);
      return std::nullopt;
    }
  } catch (const Error& error) {
    return JobReport{JobPhase::kUnknown, error.what()};
  }
  // Only its owner's jobs were searched.
  const int64_t patience_ms =
      submitting == JobPhase::kUnknown ? kLongestSubmissionMs : kLongestRequestMs;
  if (run.plan.user != user_name() || now_ms() - job.submission.submitted_ms < patience_ms) {
    return undecided;
  }
  return JobReport{JobPhase::kForgotten,
                   job.status ? "its job is gone" : "its submission never completed"};
}

}  // namespace

RunState RunState::read(const RunDirectory& directory) {
  RunState run{.directory = directory, .plan = directory.read_plan()};
  run.reread();
  return run;
}

void RunState::reread() {
  // In this order, whatever is read is at least as new as what was read before it.
  stamp = directory.stamp();
  jobs = directory.read_jobs();
  attempts = directory.read_attempts();
}

bool RunState::over() const {
  return has_state(newest_job(), state::kFinished) || newest_job().end;
}

Verdict RunState::verdict() const {
  const Job& job = newest_job();
  if (has_state(job, state::kFinished)) {
    const int skipped = trials_in(state::kSkipped);
    if (skipped == plan.trials()) return attempts.back().verdict;
    const int failed = plan.trials() - trials_succeeded() - skipped;
    if (failed == 0) return {state::kSucceeded};
    return {state::kFailed,
            fmt::format("{} of {} failed", failed, count_of(plan.trials(), "trial"))};
  }
  if (job.end) return *job.end;
  if (!job.status && !job.submission.after.empty() && report.phase == JobPhase::kRunning) {
    return {state::kPending, "Dependency"};  // A local job's process runs while it waits.
  }
  const bool started = report.phase == JobPhase::kRunning ||
                       (report.phase != JobPhase::kQueued && job.status.has_value());
  return {started ? state::kRunning : state::kPending, report.detail};
}

Verdict RunState::verdict_on(const Attempt& attempt) const {
  const bool alive = !over() && attempt.job == newest_job().index &&
                     &attempt == newest_attempt(attempt.trial) && report.phase != JobPhase::kQueued;
  if (attempt.verdict.state == state::kRunning && !alive) {
    return {state::kInterrupted, "its job ended first"};
  }
  return attempt.verdict;
}

const Attempt* RunState::newest_attempt(int trial) const {
  const auto found = std::find_if(attempts.rbegin(), attempts.rend(),
                                  [&](const Attempt& attempt) { return attempt.trial == trial; });
  return found != attempts.rend() ? &*found : nullptr;
}

int RunState::trials_in(std::string_view wanted) const {
  return static_cast<int>(std::count_if(attempts.begin(), attempts.end(), [&](const Attempt& one) {
    return one.verdict.state == wanted && &one == newest_attempt(one.trial);
  }));
}

std::vector<int> RunState::missing_trials() const {
  std::vector<int> missing;
  if (newest_job().end && newest_job().end->state == state::kSkipped) return missing;
  for (int trial = 0; trial < plan.trials(); ++trial) {
    const Attempt* attempt = newest_attempt(trial);
    if (attempt == nullptr || !attempt->concluded()) missing.push_back(trial);
  }
  return missing;
}

bool RunState::held() const {
  return !over() && report.phase == JobPhase::kQueued &&
         to_lower(report.detail).find("held") != std::string::npos;
}

void RunState::salvage_attempts() {
  if (plan.is_split()) return;  // One step's run_stop says nothing of the others.
  for (Attempt& attempt : attempts) {
    const Path file = directory.log_of(attempt);
    if (attempt.verdict.state != state::kRunning || file != directory.result_file(attempt.trial) ||
        &attempt != newest_attempt(attempt.trial) || !fs::exists(file)) {
      continue;
    }
    const mllog::Summary log = mllog::summarize(file);
    if (!log.converged()) continue;
    attempt.verdict = check_trial(plan, directory, attempt,
                                  {state::kSucceeded, "by its log; its job ended before it did"});
    attempt.finished_ms = std::max(attempt.started_ms, static_cast<int64_t>(*log.stop_ms));
    directory.write_attempt(attempt);
  }
}

void consult_launchers(std::span<RunState> runs) {
  std::map<std::string, std::vector<RunState*>> by_launcher;
  for (RunState& run : runs) {
    if (run.over()) continue;
    const auto report = run.newest_job().submission.handle ? std::nullopt : recover_handle(run);
    if (report) {
      take_report(run, *report);
    } else {
      by_launcher[run.plan.settings.text("launcher")].push_back(&run);
    }
  }
  for (const auto& [launcher, open_runs] : by_launcher) {
    std::vector<JobHandle> handles;
    for (const RunState* run : open_runs) handles.push_back(*run->newest_job().submission.handle);
    std::vector<JobReport> reports = make_launcher(launcher)->poll(handles);
    for (size_t i = 0; i < reports.size(); ++i) take_report(*open_runs[i], std::move(reports[i]));
  }
}

}  // namespace mlbench
