#include "harness/runner/job_context.h"

#include "harness/job/runtime_results.h"
#include "harness/job/staging.h"
#include "support/error.h"
#include "support/process_tree.h"
#include "support/stop_signal.h"
#include "support/units.h"

namespace mlbench {

JobContext::JobContext(const RunDirectory& run, int job)
    : earlier_(RunState::read(run)),
      plan_(with_staged_data(earlier_.plan)),
      job_(job),
      launcher_(make_launcher(plan_.settings.text("launcher"))) {}

void JobContext::begin() {
  constexpr size_t kReserveBytes = size_t{128} << 10;
  status_ = {
      .verdict = {state::kRunning}, .nodes = launcher_->allocated_nodes(), .started_ms = now_ms()};
  directory().write_status(job_, status_);
  // A job that had been given up has started after all.
  directory().withdraw_end(job_);
  earlier_.salvage_attempts();
  write_atomically(directory().reserve_file(job_), std::string(kReserveBytes, '\n'));
  say(fmt::format("job {} of {} starts on {}", job_, directory().id(), status_.nodes));
}

void JobContext::finish(const Verdict& verdict) {
  say(fmt::format("job {} {}", verdict.state, verdict.reason));
  if (superseded()) return;
  fs::remove(directory().reserve_file(job_));
  write_runtime_results(directory());
  status_.verdict = verdict;
  status_.finished_ms = now_ms();
  directory().write_status(job_, status_);
}

bool JobContext::asked_to_stop() const {
  return stop_signal() != 0 || directory().cancel_requested(job_);
}

bool JobContext::is_being_ended() const {
  // Slurm signals a job's steps a moment before its script, and srun is first to see a node fail.
  return asked_to_stop() || launcher_->allocation_is_ending() || asked_to_stop();
}

bool JobContext::superseded() const {
  const std::vector<Job> jobs = directory().read_jobs();
  const std::optional<JobStatus>& status = jobs.back().status;
  return jobs.back().index != job_ ||
         (status_.started_ms != 0 && status && status->started_ms > status_.started_ms);
}

std::string JobContext::write_obstacle() const {
  const Path probe = directory().reserve_file(job_).replace_extension(".probe");
  try {
    write_atomically(probe, std::string(size_t{16} << 10, '\n'));
    fs::remove(probe);
    return "";
  } catch (const Error& error) {
    return replace_all(error.what(), probe.string(), "to the run directory");
  }
}

Attempt JobContext::begin_attempt(int trial) const {
  if (superseded()) throw Error("another job has taken the run over");
  const Attempt* before = earlier_.newest_attempt(trial);
  if (before != nullptr) directory().set_log_aside(*before);
  Attempt attempt{.trial = trial,
                  .number = before != nullptr ? before->number + 1 : 0,
                  .job = job_,
                  .seed = plan_.seed(trial),
                  .verdict = {state::kRunning},
                  .nodes = status_.nodes,
                  .started_ms = now_ms(),
                  .clock_offset_ms = clock_offset_ms(directory().path())};
  directory().write_attempt(attempt);
  return attempt;
}

void JobContext::finish_attempt(Attempt& attempt, const Verdict& verdict) const {
  if (superseded()) throw Error("another job has taken the run over");
  attempt.verdict = verdict;
  if (!attempt.finished_ms) attempt.finished_ms = now_ms();
  record([&] { directory().write_attempt(attempt); });
  say(fmt::format("trial {} {} {}", attempt.trial, verdict.state, verdict.reason));
}

Verdict JobContext::judge(const ExitStatus& exit, const mllog::Summary& log) const {
  if (!exit.ok()) {
    const std::string& cause = log.error.empty() ? log.last_words : log.error;
    return {state::kFailed, exit.describe() + (cause.empty() ? "" : ": " + cause)};
  }
  const bool has_target = log.start_ms || !plan_.settings.text("mlperf.benchmark").empty();
  if (has_target && !log.converged()) return {state::kFailed, log.failure()};
  return {state::kSucceeded};
}

Verdict JobContext::overran() const {
  return {state::kFailed,
          "it ran past its trial_time of " + format_duration(plan_.trial_seconds())};
}

void JobContext::kill_leftovers() const { kill_descendants(kept_); }

void JobContext::record(const std::function<void()>& write) const {
  try {
    write();
  } catch (const Error&) {
    if (!fs::remove(directory().reserve_file(job_))) throw;
    write();
  }
}

void say(std::string_view message) {
  std::fputs(fmt::format("{} {}\n", format_time(now_ms()), message).c_str(), stdout);
  std::fflush(stdout);
}

}  // namespace mlbench
