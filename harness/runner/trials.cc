#include "harness/runner/trials.h"

#include "harness/job/trial_checks.h"
#include "harness/job/trial_step.h"
#include "harness/runner/node_steps.h"
#include "harness/runner/split_trial.h"
#include "mllog/writer.h"
#include "support/error.h"
#include "support/stop_signal.h"

namespace mlbench {
namespace {

/// Waits for a trial's step, or ends it, and sets the attempt's exit code.
Verdict supervise(const JobContext& context, Process& step, Attempt& attempt) {
  constexpr Seconds kGrace(5);
  const Seconds limit(context.plan().trial_seconds());
  std::optional<ExitStatus> exit;
  bool too_long = false;
  for (const Stopwatch running; !exit && !too_long && stop_signal() == 0;) {
    exit = step.wait_for(Seconds(0.1));
    too_long = !exit && limit > Seconds(0) && running.elapsed() > limit;
  }
  attempt.exit_code = step.terminate(kGrace).code;
  if (too_long) return context.overran();

  const mllog::Summary log = mllog::summarize(context.directory().log_of(attempt));
  if (const std::string obstacle = context.write_obstacle();
      !obstacle.empty() && !log.converged()) {
    return {state::kInterrupted, obstacle};
  }
  if (exit) {
    Verdict verdict = context.judge(*exit, log);
    if (verdict.state == state::kSucceeded) return verdict;
    // A signal to all of the job's processes may reach us after it has ended the step.
    if (exit->code > 128) sleep_unless_stopped(Seconds(1));
    if (!context.is_being_ended()) return verdict;
  }
  // A trial that reached its target has its result, even if it was not left to shut down.
  return {log.converged() ? state::kSucceeded : state::kInterrupted};
}

/// Vendors' images leave this record to whoever launches them.
bool logs_cache_clear(const Settings& settings) {
  return settings.is_true("caches.drop") ||
         (!settings.text("container.image").empty() && !settings.text("mlperf.benchmark").empty());
}

void renew_scratch(const Plan& plan, const Path& run, int trial) {
  fs::remove_all(scratch_folder(run));
  for (const Mount& mount : container_of(plan, run, trial).value_or(Container()).mounts) {
    if (Path(mount.source).parent_path() == scratch_folder(run)) {
      fs::create_directories(mount.source);
    }
  }
}

Verdict run_whole_trial(const JobContext& context, const File& log, Attempt& attempt,
                        bool caches_cleared) {
  const RunDirectory& run = context.directory();
  Command command = trial_step(context.plan(), run.path(), attempt.trial, caches_cleared);
  command.output = command.errors = &log;
  say(fmt::format("trial {} starts: {}", attempt.trial, shell_join(command.argv)));
  Process step(command);
  const Verdict verdict = supervise(context, step, attempt);
  context.kill_leftovers();
  attempt.finished_ms = now_ms();
  return check_trial(context.plan(), run, attempt, verdict);
}

Attempt run_attempt(const JobContext& context, const checks::Admission& admission, int trial,
                    bool caches_cleared) {
  const Plan& plan = context.plan();
  const Path& run = context.directory().path();
  const bool has_scratch = !plan.settings.text("container.scratch").empty();
  if (has_scratch) renew_scratch(plan, run, trial);

  Attempt attempt = context.begin_attempt(trial);
  const File log = File::open_to_append(context.directory().result_file(trial));
  if (logs_cache_clear(plan.settings)) {
    log.write(mllog::format_line(mllog::EventType::kPoint,
                                 {.time_ms = static_cast<double>(now_ms()),
                                  .key = "cache_clear",
                                  .value = caches_cleared,
                                  .metadata = mllog::Object{{"file", "mlbench"}, {"lineno", 0}}}));
  }
  Verdict verdict;
  try {
    verdict = plan.is_split() ? run_split_trial(context, admission, attempt, caches_cleared)
                              : run_whole_trial(context, log, attempt, caches_cleared);
  } catch (const InputError& error) {
    verdict = {state::kFailed, error.what()};
  }
  context.finish_attempt(attempt, verdict);
  std::error_code ignored;
  if (has_scratch) fs::remove_all(scratch_folder(run), ignored);
  return attempt;
}

}  // namespace

bool run_trials(const JobContext& context, const checks::Admission& admission) {
  const Settings& settings = context.plan().settings;
  if (!context.plan().is_split()) record_affinity(context);
  Seconds idle(0);
  for (const int trial : context.earlier().missing_trials()) {
    if (!sleep_unless_stopped(idle) || context.asked_to_stop()) return false;
    run_hook(context, "before_trial", trial);
    const bool cleared = settings.is_true("caches.drop") && drop_caches(context, trial);
    if (context.asked_to_stop()) return false;

    const Attempt attempt = run_attempt(context, admission, trial, cleared);
    if (!attempt.concluded() && !attempt.verdict.reason.empty()) {
      throw Error("{}", attempt.verdict.reason);
    }
    if (!attempt.concluded()) return false;
    try {
      run_hook(context, "after_trial", trial);
    } catch (const Error& error) {
      say(error.what());  // The trial's result stands.
    }
    idle = Seconds(settings.number("idle_time").value());
  }
  return true;
}

void skip_trials(const JobContext& context, const std::string& reason) {
  for (const int trial : context.earlier().missing_trials()) {
    Attempt attempt = context.begin_attempt(trial);
    write_atomically(context.directory().result_file(trial), "Skipped: " + reason + '\n');
    context.finish_attempt(attempt, {state::kSkipped, reason});
  }
}

}  // namespace mlbench
