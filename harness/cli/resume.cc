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

int resume_command(const ResumeOptions& options) {
  std::vector<RunState> selected = options.selected_runs();
  catch_stop_signals();
  std::vector<RunState> runs = resume(std::move(selected));
  if (runs.empty()) {
    throw InputError("nothing to resume: {} is still at work, or every trial has a result",
                     options.run);
  }
  return attend(std::move(runs), options, options.wait);
}

}  // namespace

void add_resume(CommandLine& mlbench) {
  CommandLine command = mlbench.add_subcommand(
      "resume", "Release a held run, or run its missing trials", {"mlbench resume latest --wait"});
  ResumeOptions& options = bind_action(command, resume_command);
  add_run_options(command, options);
  command.require("RUN");
  command.add_flag("--wait", options.wait, "Wait for a Slurm job as for a local one");
}

}  // namespace mlbench::cli
