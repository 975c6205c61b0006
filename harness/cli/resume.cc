#include "harness/cli/commands.h"
#include "harness/cli/follow.h"
#include "harness/job/submission.h"
#include "support/error.h"
#include "support/stop_signal.h"

namespace mlbench::cli {
namespace {

struct ResumeOptions : CommonOptions {
  bool wait = false;
};

bool lacks_a_result(const RunState& run) {
  for (int trial = 0; trial < run.plan.trials(); ++trial) {
    const Attempt* attempt = run.newest_attempt(trial);
    if (attempt == nullptr || !attempt->concluded()) return true;
  }
  return false;
}

int resume_command(const ResumeOptions& options) {
  std::vector<RunState> runs = options.selected_runs();
  std::erase_if(runs, [](const RunState& run) { return !run.over() || !lacks_a_result(run); });
  if (runs.empty()) {
    throw InputError("nothing to resume: {} is still at work, or every trial has a result",
                     options.run);
  }
  catch_stop_signals();
  for (RunState& run : runs) {
    resume(run);
    run.reread();
  }
  return attend(std::move(runs), options, options.wait);
}

}  // namespace

void add_resume(CommandLine& mlbench) {
  CommandLine command = mlbench.add_subcommand("resume", "Run the trials that have no result yet",
                                               {"mlbench resume latest --wait"});
  ResumeOptions& options = bind_action(command, resume_command);
  add_run_options(command, options);
  command.require("RUN");
  command.add_flag("--wait", options.wait, "Wait for a Slurm job as for a local one");
}

}  // namespace mlbench::cli
