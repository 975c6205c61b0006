#include "harness/job/runner.h"

#include "harness/job/monitor_step.h"
#include "harness/job/run_state.h"
#include "mllog/summary.h"
#include "support/error.h"
#include "support/process_tree.h"
#include "support/stop_signal.h"
#include "support/units.h"

namespace mlbench {
namespace {

void say(std::string_view message) {
  std::fputs(fmt::format("{} {}\n", format_time(now_ms()), message).c_str(), stdout);
  std::fflush(stdout);
}

/// A trial has a target if its benchmark is an MLPerf one, or if it logs a run.
Verdict judge(const Plan& plan, const ExitStatus& exit, const mllog::Summary& log) {
  if (!exit.ok()) {
    const std::string& cause = log.error.empty() ? log.last_words : log.error;
    return {state::kFailed, exit.describe() + (cause.empty() ? "" : ": " + cause)};
  }
  const bool has_target = log.start_ms || !plan.settings.text("mlperf.benchmark").empty();
  if (has_target && !log.converged()) return {state::kFailed, log.failure()};
  return {state::kSucceeded};
}

class Runner {
 public:
  Runner(const RunDirectory& run, int job)
      : earlier_(RunState::read(run)),
        job_(job),
        launch_(plan().launch_settings()),
        launcher_(make_launcher(launch_.launcher)) {}

  int run() {
    JobStatus status{.verdict = {state::kRunning},
                     .nodes = launcher_->allocated_nodes(),
                     .started_ms = now_ms()};
    directory().write_status(job_, status);
    say(fmt::format("job {} of {} starts on {}", job_, directory().id(), status.nodes));
    try {
      status.verdict = run_trials();
    } catch (const std::exception& error) {
      status.verdict = {state::kInterrupted, error.what()};
    }
    kill_descendants();
    say(fmt::format("job {} {}", status.verdict.state, status.verdict.reason));
    status.finished_ms = now_ms();
    directory().write_status(job_, status);
    return RunState::read(directory()).verdict().state == state::kSucceeded ? 0 : 1;
  }

 private:
  const Plan& plan() const { return earlier_.plan; }
  const RunDirectory& directory() const { return earlier_.directory; }
  bool asked_to_stop() const { return stop_signal() != 0 || directory().cancel_requested(job_); }

  Verdict run_trials() {
    const Verdict stopped{state::kInterrupted, "the job was told to stop"};
    const MonitorStep monitors(plan(), *launcher_, directory(), job_);
    Seconds idle(0);
    for (int trial = 0; trial < plan().trials(); ++trial) {
      const Attempt* before = earlier_.newest_attempt(trial);
      if (before != nullptr && before->concluded()) continue;
      if (!sleep_unless_stopped(idle) || asked_to_stop()) return stopped;

      if (before != nullptr) directory().set_log_aside(*before);
      const Attempt attempt =
          run_attempt(trial, before != nullptr ? before->number + 1 : 0, monitors);
      if (!attempt.concluded()) return stopped;
      idle = Seconds(plan().settings.number("idle_time").value());
    }
    return {state::kFinished};
  }

  Attempt run_attempt(int trial, int number, const MonitorStep& monitors) {
    Attempt attempt{.trial = trial,
                    .number = number,
                    .job = job_,
                    .seed = plan().seed(trial),
                    .verdict = {state::kRunning},
                    .nodes = launcher_->allocated_nodes(),
                    .started_ms = now_ms(),
                    .clock_offset_ms = clock_offset_ms(directory().path())};
    directory().write_attempt(attempt);

    const File log = File::open_to_append(directory().result_file(trial));
    Command command = plan().command("command", directory().path(), trial);
    command.argv = launcher_->step_command(launch_, Spread::kEveryRank, command.argv);
    command.output = command.errors = &log;
    say(fmt::format("trial {} starts: {}", trial, shell_join(command.argv)));
    try {
      Process step(command);
      attempt.verdict = supervise(step, attempt);
    } catch (const InputError& error) {
      attempt.verdict = {state::kFailed, error.what()};
    }
    kill_descendants(monitors.process_id());

    attempt.finished_ms = now_ms();
    directory().write_attempt(attempt);
    say(fmt::format("trial {} {} {}", trial, attempt.verdict.state, attempt.verdict.reason));
    return attempt;
  }

  /// Waits for a trial's step, or ends it, and sets the attempt's exit code.
  Verdict supervise(Process& step, Attempt& attempt) const {
    constexpr Seconds kGrace(5);
    const Seconds limit(plan().trial_seconds());
    std::optional<ExitStatus> exit;
    bool too_long = false;
    for (const Stopwatch running; !exit && !too_long && stop_signal() == 0;) {
      exit = step.wait_for(Seconds(0.1));
      too_long = !exit && limit > Seconds(0) && running.elapsed() > limit;
    }
    attempt.exit_code = step.terminate(kGrace).code;

    // Slurm signals a job's steps a moment before its script, and that is no failure of the trial.
    constexpr Seconds kSignalLag(1);
    const bool signalled = exit && exit->code > 128;
    if (signalled) sleep_unless_stopped(kSignalLag);
    if (too_long) {
      return {state::kFailed, "it ran past its trial_time of " + format_duration(limit.count())};
    }
    if (!exit) return {state::kInterrupted};
    const Verdict verdict = judge(plan(), *exit, mllog::summarize(directory().log_of(attempt)));
    return verdict.state == state::kFailed && asked_to_stop() ? Verdict(state::kInterrupted)
                                                              : verdict;
  }

  /// What jobs before this one, or this one before a requeue, have done.
  const RunState earlier_;
  const int job_;
  const LaunchSettings launch_;
  const std::unique_ptr<Launcher> launcher_;
};

}  // namespace

int run_job(const RunDirectory& run, int job) {
  catch_stop_signals();
  adopt_orphans();
  return Runner(run, job).run();
}

}  // namespace mlbench
