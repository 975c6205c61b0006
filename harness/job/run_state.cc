#include "harness/job/run_state.h"

#include <algorithm>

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
  run.reread();
  if (run.over()) return;
  Job& job = run.jobs.back();
  job.end = end_of(job, run.report);
  try {
    run.directory.write_end(job.index, *job.end);
  } catch (const Error&) {
    // Somebody else's run: its owner's next command will record it.
  }
}

/// A job has no handle if its submitter died before the launcher answered.
JobReport report_without_handle(const Job& job) {
  constexpr int64_t kLongestSubmissionMs = int64_t{10} * 60 * 1000;
  if (job.status || now_ms() - job.submission.submitted_ms < kLongestSubmissionMs) {
    return {JobPhase::kUnknown, "its submission has not completed"};
  }
  return {JobPhase::kForgotten, "its submission never completed"};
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
    const int failed = plan.trials() - trials_succeeded();
    if (failed == 0) return {state::kSucceeded};
    return {state::kFailed,
            fmt::format("{} of {} failed", failed, count_of(plan.trials(), "trial"))};
  }
  if (job.end) return *job.end;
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

int RunState::trials_succeeded() const {
  return static_cast<int>(std::count_if(attempts.begin(), attempts.end(), [&](const Attempt& one) {
    return one.verdict.state == state::kSucceeded && &one == newest_attempt(one.trial);
  }));
}

void consult_launchers(std::span<RunState> runs) {
  std::map<std::string, std::vector<RunState*>> by_launcher;
  for (RunState& run : runs) {
    if (run.over()) continue;
    if (run.newest_job().submission.handle) {
      by_launcher[run.plan.settings.text("launcher")].push_back(&run);
    } else {
      take_report(run, report_without_handle(run.newest_job()));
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
