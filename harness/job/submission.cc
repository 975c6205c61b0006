#include "harness/job/submission.h"

#include "support/error.h"

namespace mlbench {
namespace {

void check_command(const Plan& plan, const Path& run_directory) {
  const Command command = plan.command("command", run_directory, 0);
  if (!command.folder.native().starts_with(run_directory.native()) &&
      !fs::is_directory(command.folder)) {
    fail_at(plan.settings.find("workdir")->origin,
            fmt::format("the workdir {} does not exist", command.folder.string()));
  }
  if (find_program(command)) return;
  const std::string missing = fmt::format("'{}' is no executable on this host", command.argv[0]);
  if (plan.settings.text("launcher") == "local") {
    fail_at(plan.settings.find("command")->origin, missing);
  }
  warn(missing + "; the job will fail unless its nodes have it");
}

void start_job(const Plan& plan, const RunDirectory& run, int job) {
  JobSubmission submission = run.read_jobs().at(job).submission;
  const LaunchSettings settings = plan.launch_settings();
  const JobRequest request{.name = run.id(),
                           .script = run.job_script(job),
                           .output = run.job_log(job),
                           .folder = run.path(),
                           .environment = without_job_variables(current_environment())};
  try {
    write_atomically(request.script, job_script(plan, run.path(), job));
    submission.handle = make_launcher(settings.launcher)->start(settings, request);
  } catch (const Error& error) {
    // The job may be queued all the same; if it runs, its own status overrules this.
    run.write_end(job, {state::kFailed, error.what()});
    throw;
  }
  run.write_submission(job, submission);
}

}  // namespace

std::string run_preflight(const Plan& plan, const Path& run_directory) {
  constexpr Seconds kTimeout(3600);
  check_command(plan, run_directory);
  Command command = plan.command("preflight", run_directory, 0);
  if (join(command.argv, "").empty()) return "";
  if (!fs::is_directory(command.folder)) command.folder.clear();
  command.environment = without_job_variables(command.environment);
  const Captured result = capture(command, kTimeout);
  if (!result.status.ok()) {
    throw InputError("the preflight of {} failed ({}), so nothing was submitted\n{}",
                     plan.benchmark, result.status.describe(), trim(result.output + result.errors));
  }
  return result.output + result.errors;
}

std::string job_script(const Plan& plan, const Path& run_directory, int job) {
  const LaunchSettings settings = plan.launch_settings();
  Strings lines = make_launcher(settings.launcher)->script_directives(settings);
  lines.insert(lines.begin(), "#!/bin/sh");
  lines.push_back("exec " + shell_join({program_folder() / "mlbench", "run-job", run_directory,
                                        "--job", std::to_string(job)}));
  return join(lines, "\n") + '\n';
}

RunDirectory submit(Plan plan, const Path& results) {
  RunDirectory run = RunDirectory::create(results, plan);
  if (plan.group.empty()) plan.group = run.id();
  run.write_submission(0, {.submitted_ms = plan.submitted_ms});
  run.write_plan(plan);
  try {
    start_job(plan, run, 0);
  } catch (const InputError&) {
    fs::remove_all(run.path());
    throw;
  }
  return run;
}

void resume(const RunState& run) {
  const int job = run.newest_job().index + 1;
  run_preflight(run.plan, run.directory.path());
  run.directory.write_submission(job, {.submitted_ms = now_ms()});
  start_job(run.plan, run.directory, job);
}

void cancel(const RunState& run) {
  const Job& job = run.newest_job();
  // The mark comes first, so that whoever sees the job end knows why.
  run.directory.set_cancel_requested(job.index, true);
  if (!job.submission.handle) return;  // The runner looks for the mark before each trial.
  try {
    make_launcher(run.plan.settings.text("launcher"))->cancel(*job.submission.handle);
  } catch (const Error&) {
    run.directory.set_cancel_requested(job.index, false);
    throw;
  }
}

}  // namespace mlbench
