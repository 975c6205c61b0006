#include "harness/runner/job_context.h"

#include "harness/control/polling.h"
#include "harness/control/runtime_results.h"
#include "harness/job/staging.h"
#include "harness/job/trial_step.h"
#include "harness/run/failure_cause.h"
#include "harness/run/run_loader.h"
#include "launchers/container_engine.h"
#include "launchers/hostlist.h"
#include "support/error.h"
#include "support/process_tree.h"
#include "support/stop_signal.h"
#include "support/units.h"

namespace mlbench {

JobContext::JobContext(const RunDirectory& run, int job)
    : earlier_(read_run(run)),
      plan_(with_staged_data(earlier_.plan)),
      job_(job),
      launcher_(plan_.launcher()) {}

void JobContext::reread() { reread_records(earlier_); }

void JobContext::begin() {
  constexpr size_t kReserveBytes = size_t{128} << 10;
  status_ = {.verdict = {JobState::kRunning},
             .nodes = launcher_->allocated_nodes(),
             .started_ms = now_ms()};
  directory().write_status(job_, status_);
  // Another command may have recorded this job as lost before it started, so remove that verdict.
  directory().withdraw_end(job_);
  salvage_attempts(earlier_);
  write_atomically(directory().reserve_file(job_), std::string(kReserveBytes, '\n'));
  say(fmt::format("job {} of {} starts on {}", job_, directory().id(), status_.nodes));
  if (fs::exists(directory().drained_file(job_))) {  // The job was shrunk while it was queued.
    plan_.launch.nodes = static_cast<int>(expand_hostlist(status_.nodes).size());
  }
  if (const auto allocation = launcher_->allocation()) {
    plan_.launch.allocated_gpus = fewest_gpus(*allocation);
  }
}

void JobContext::finish(const JobVerdict& verdict) {
  say(fmt::format("job {} {}", name_of(verdict.state), verdict.reason));
  if (superseded()) return;
  fs::remove(directory().reserve_file(job_));
  write_runtime_results(directory());
  status_.verdict = verdict;
  status_.finished_ms = now_ms();
  directory().write_using_reserve(job_, [&] { directory().write_status(job_, status_); });
}

bool JobContext::asked_to_stop() const {
  return stop_signal() != 0 || directory().cancel_requested(job_);
}

bool JobContext::is_being_ended() const {
  // Ask the launcher too, because a step can die before this process is signalled. Slurm signals a
  // job's steps a moment before its batch script, and srun notices a failed node before we do.
  return asked_to_stop() || launcher_->allocation_is_ending() || asked_to_stop();
}

bool JobContext::superseded() const {
  const std::vector<Job> jobs = directory().read_jobs();
  const std::optional<JobStatus>& status = jobs.back().status;
  return jobs.back().index != job_ ||
         (status_.started_ms != 0 && status && status->started_ms > status_.started_ms);
}

Strings JobContext::lost_nodes() const {
  const auto allocation =
      plan_.launch.slurm.outlives_nodes ? launcher_->allocation() : std::nullopt;
  if (!allocation) return {};
  Strings nodes = expand_hostlist(status_.nodes);
  std::erase_if(nodes, [&](const std::string& node) { return allocation->contains(node); });
  return nodes;
}

LaunchSettings JobContext::on_live_nodes() const {
  const Strings lost = lost_nodes();
  if (lost.empty()) return plan_.launch;
  Strings nodes = expand_hostlist(status_.nodes);
  std::erase_if(nodes, [&](const std::string& node) { return contains(lost, node); });
  return plan_.on_nodes(nodes).launch;
}

const StepLimits& JobContext::step_limits() const {
  if (!step_limits_) step_limits_ = launcher_->step_limits();
  return *step_limits_;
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
  const Trial* before = earlier_.find_trial(trial);
  if (before != nullptr) directory().set_log_aside(before->attempt);
  Attempt attempt{.trial = trial,
                  .number = before != nullptr ? before->attempt.number + 1 : 0,
                  .job = job_,
                  .seed = plan_.seed(trial),
                  .verdict = {TrialState::kRunning},
                  .nodes = status_.nodes,
                  .started_ms = now_ms(),
                  .clock_offset_ms = clock_offset_ms(directory().path())};
  pauses_.reset();
  directory().write_attempt(attempt);
  return attempt;
}

void JobContext::finish_attempt(Attempt& attempt, const TrialVerdict& verdict) const {
  if (superseded()) throw Error("another job has taken the run over");
  attempt.verdict = verdict;
  std::error_code unreadable;
  attempt.has_checks_file = fs::exists(directory().checks_file(attempt), unreadable);
  if (!attempt.finished_ms) attempt.finished_ms = now_ms();
  pauses_.report_to(attempt);
  directory().write_using_reserve(job_, [&] { directory().write_attempt(attempt); });
  say(fmt::format("trial {} {} {}", attempt.trial, name_of(verdict.state), verdict.reason));
}

TrialVerdict JobContext::judge(const ExitStatus& exit, const Path& file, mllog::Summary log) const {
  if (!exit.ok()) {
    locate(log.first_error, directory(), job_, status_.nodes);
    const std::string cause = cause_of_failure(log, file.lexically_relative(directory().path()));
    return {TrialState::kFailed, exit.describe() + (cause.empty() ? "" : ": " + cause)};
  }
  const bool has_target = log.start_ms || !plan_.mlperf.benchmark.empty();
  if (has_target && !log.converged()) return {TrialState::kFailed, log.failure()};
  return {TrialState::kSucceeded};
}

TrialVerdict JobContext::overran() const {
  return {TrialState::kFailed,
          "it ran past its trial_time of " + format_duration(plan_.trial_seconds)};
}

void JobContext::kill_leftovers() const {
  // A Docker or Podman container belongs to its engine, and would outlive the command that started
  // it.
  if (is_container_engine(plan_.container.runtime)) {
    if (const auto container = container_of(plan_, directory().path(), 0))
      remove_container(*container);
  }
  kill_descendants(kept_);
}

void JobContext::kill_orphans(std::vector<pid_t> steps) const {
  steps.insert(steps.end(), kept_.begin(), kept_.end());
  kill_descendants(steps);
}

void say(std::string_view message) {
  std::fputs(fmt::format("{} {}\n", format_time(now_ms()), message).c_str(), stdout);
  std::fflush(stdout);
}

}  // namespace mlbench
