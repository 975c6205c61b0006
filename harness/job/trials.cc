#include "harness/job/trials.h"

#include "harness/job/node_steps.h"
#include "harness/job/trial_step.h"
#include "mllog/writer.h"
#include "support/error.h"
#include "support/stop_signal.h"
#include "support/units.h"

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
  if (too_long) {
    return {state::kFailed, "it ran past its trial_time of " + format_duration(limit.count())};
  }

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

Attempt run_attempt(const JobContext& context, int trial, bool caches_cleared) {
  const Plan& plan = context.plan();
  const Path& run = context.directory().path();
  const bool has_scratch = !plan.settings.text("container.scratch").empty();
  if (has_scratch) renew_scratch(plan, run, trial);
  Command command = trial_step(plan, run, trial, caches_cleared);

  Attempt attempt = context.begin_attempt(trial);
  const File log = File::open_to_append(context.directory().result_file(trial));
  if (logs_cache_clear(plan.settings)) {
    log.write(mllog::format_line(mllog::EventType::kPoint,
                                 {.time_ms = static_cast<double>(now_ms()),
                                  .key = "cache_clear",
                                  .value = caches_cleared,
                                  .metadata = mllog::Object{{"file", "mlbench"}, {"lineno", 0}}}));
  }
  command.output = command.errors = &log;
  say(fmt::format("trial {} starts: {}", trial, shell_join(command.argv)));
  Verdict verdict;
  try {
    Process step(command);
    verdict = supervise(context, step, attempt);
  } catch (const InputError& error) {
    verdict = {state::kFailed, error.what()};
  }
  context.kill_leftovers();
  context.finish_attempt(attempt, verdict);
  std::error_code ignored;
  if (has_scratch) fs::remove_all(scratch_folder(run), ignored);
  return attempt;
}

}  // namespace

bool run_trials(const JobContext& context) {
  const Settings& settings = context.plan().settings;
  record_affinity(context);
  Seconds idle(0);
  for (const int trial : context.earlier().missing_trials()) {
    if (!sleep_unless_stopped(idle) || context.asked_to_stop()) return false;
    run_hook(context, "before_trial", trial);
    const bool cleared = settings.is_true("caches.drop") && drop_caches(context, trial);
    if (context.asked_to_stop()) return false;

    const Attempt attempt = run_attempt(context, trial, cleared);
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

}  // namespace mlbench
