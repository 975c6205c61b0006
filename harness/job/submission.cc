#include "harness/job/submission.h"

#include <map>

#include "harness/checks/admission.h"
#include "harness/config/config_script.h"
#include "harness/job/preflight.h"
#include "launchers/local.h"
#include "support/error.h"

namespace mlbench {
namespace {

std::unique_ptr<Launcher> launcher_of(const Plan& plan) {
  return make_launcher(plan.settings.text("launcher"));
}

/// Keeps a group within its cap: jobs are dealt into that many lanes, and wait for those ahead.
/// They wait for all of those, as one that is cancelled in the queue must not free the next.
class Lanes {
 public:
  explicit Lanes(int count) : lanes_(count) {}

  std::vector<JobHandle> ahead_of_next() const {
    return lanes_.empty() ? std::vector<JobHandle>() : lanes_[dealt_ % lanes_.size()];
  }
  void add(const JobHandle& job) {
    if (!lanes_.empty()) lanes_[dealt_++ % lanes_.size()].push_back(job);
  }

 private:
  std::vector<std::vector<JobHandle>> lanes_;
  size_t dealt_ = 0;
};

/// Each system has its own cap, but for those that share this host.
class LanesBySystem {
 public:
  Lanes& of(const Plan& plan) {
    const bool local = plan.settings.text("launcher") == "local";
    return lanes_.try_emplace(local ? "" : plan.system, plan.max_running).first->second;
  }

 private:
  std::map<std::string, Lanes> lanes_;
};

/// Written before the launcher is asked, so that no job can exist that its run does not know.
JobSubmission intention(bool held) {
  return {.submitted_ms = now_ms(), .submitter = own_process_handle(), .held = held};
}

void start_job(RunState& run, Lanes& lanes) {
  const RunDirectory& directory = run.directory;
  Job& job = run.jobs.back();
  job.submission.after = lanes.ahead_of_next();
  const JobRequest request{
      .name = directory.job_name(job.index),
      .script = directory.job_script(job.index),
      .output = directory.job_log(job.index),
      .folder = directory.path(),
      .environment = run.plan.environment.value_or(without_job_variables(current_environment())),
      .held = job.submission.held,
      .after = job.submission.after};
  write_atomically(request.script, job_script(run.plan, directory.path(), job.index));
  if (!request.after.empty()) directory.write_submission(job.index, job.submission);
  job.submission.handle = launcher_of(run.plan)->start(run.plan.launch_settings(), request);
  directory.write_submission(job.index, job.submission);
  lanes.add(*job.submission.handle);
}

void release(RunState& run) {
  Job& job = run.jobs.back();
  const int64_t released_ms = now_ms();
  launcher_of(run.plan)->release(*job.submission.handle);
  job.submission.released_ms = released_ms;
  run.directory.write_submission(job.index, job.submission);
}

std::vector<RunState> create_runs(std::vector<Plan> plans, const Path& results, bool hold) {
  std::vector<Path> made;
  std::vector<RunState> runs;
  try {
    for (Plan& plan : plans) {
      if (!runs.empty()) plan.submitted_ms = runs[0].plan.submitted_ms;
      const RunDirectory directory = RunDirectory::create(results, plan);
      made.push_back(directory.path());
      plan.group = made[0].filename().string() + (plans.size() > 1 ? "_group" : "");
      plan.position = static_cast<int>(runs.size());
      // A group is held until Slurm has taken all of it.
      const bool held = hold || (plans.size() > 1 && plan.settings.text("launcher") == "slurm");
      Job job{.submission = intention(held)};
      if (const std::string reason = checks::reason_to_skip(plan.settings); !reason.empty()) {
        job.end = {state::kSkipped, reason};
        directory.write_end(0, *job.end);
      }
      directory.write_submission(0, job.submission);
      directory.write_telemetry_settings(plan);
      directory.write_plan(plan);
      runs.push_back({.directory = directory, .plan = std::move(plan), .jobs = {job}});
    }
  } catch (const Error&) {
    for (const Path& path : made) fs::remove_all(path);
    throw;
  }
  return runs;
}

void add_job(RunState& run, Lanes& lanes) {
  const Job job{.index = run.newest_job().index + 1, .submission = intention(false)};
  if (!run.directory.claim_job(job.index, job.submission)) {
    throw InputError("{} has just been resumed by another command", run.directory.id());
  }
  run.jobs.push_back(job);
  run.report = {};
  try {
    start_job(run, lanes);
  } catch (const InputError& refusal) {
    run.directory.write_end(job.index, {state::kFailed, refusal.what()});
    throw;
  }
}

}  // namespace

std::string job_script(const Plan& plan, const Path& run_directory, int job) {
  const std::string runner = shell_join(
      {program_folder() / "mlbench", "run-job", run_directory, "--job", std::to_string(job)});
  Strings lines = {"#!/bin/bash"};
  append(lines, launcher_of(plan)->script_directives(plan.launch_settings()));
  for (const std::string& line : plan.expanded("setup", run_directory, 0)) {
    if (trim(line).empty()) continue;
    lines.push_back(
        fmt::format("eval {0} || exec {1} --failed-setup={0}", shell_quote(line), runner));
  }
  lines.push_back("exec " + runner);
  return join(lines, "\n") + '\n';
}

std::vector<RunState> submit(std::vector<Plan> plans, const Path& results, bool hold) {
  LanesBySystem lanes;
  std::vector<RunState> runs = create_runs(std::move(plans), results, hold);
  try {
    for (RunState& run : runs) {
      if (!run.over()) start_job(run, lanes.of(run.plan));
    }
    // Slurm takes a held job that it could never run, and objects only now.
    for (RunState& run : runs) {
      if (!run.over() && run.newest_job().submission.held && !hold) release(run);
    }
  } catch (const InputError&) {
    cancel(runs);
    for (const RunState& run : runs) fs::remove_all(run.directory.path());
    throw;
  } catch (const Error& error) {
    throw Error(
        "{0}\n'mlbench status {1}' will show what was queued, and 'mlbench resume {1}' "
        "submits the rest.",
        error.what(), shell_quote(runs[0].plan.group));
  }
  return runs;
}

std::vector<RunState> resume(std::vector<RunState> group) {
  consult_launchers(group);
  LanesBySystem lanes;
  std::vector<RunState> resumed;
  for (RunState& run : group) {
    const std::optional<JobHandle> handle = run.newest_job().submission.handle;
    if (!run.over() && handle) lanes.of(run.plan).add(*handle);
    if (run.over() && !run.missing_trials().empty()) {
      run_preflight(run.plan, run.directory.path());
      if (!run.plan.settings.text("config_script").empty()) {
        run.plan.environment = source_config_script(run.plan.settings).environment;
      }
    } else if (!run.held()) {
      continue;
    }
    resumed.push_back(std::move(run));
  }
  for (RunState& run : resumed) {
    if (run.over()) {
      add_job(run, lanes.of(run.plan));
    } else {
      release(run);
    }
  }
  return resumed;
}

void cancel(const std::vector<RunState>& runs) {
  // Last first, or a job's end would start the one that waits for it.
  for (size_t i = runs.size(); i-- > 0;) {
    const RunState& run = runs[i];
    const Job& job = run.newest_job();
    if (run.over()) continue;
    // The mark comes first, so that whoever sees the job end knows why.
    run.directory.set_cancel_requested(job.index, true);
    if (!job.submission.handle) continue;  // Whoever finds the job sees the mark.
    try {
      launcher_of(run.plan)->cancel(*job.submission.handle);
    } catch (const Error&) {
      run.directory.set_cancel_requested(job.index, false);
      throw;
    }
  }
}

}  // namespace mlbench
