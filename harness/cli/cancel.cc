#include <fmt/core.h>

#include "harness/cli/commands.h"
#include "harness/cli/common_options.h"
#include "harness/cli/follow.h"
#include "harness/job/submission.h"

namespace mlbench::cli {
namespace {

int cancel_command(const CommonOptions& options) {
  std::vector<RunState> runs = options.selected_runs();
  for (const RunState& run : runs) {
    if (run.over()) fmt::print(stderr, "{} has ended already.\n", run.directory.id());
  }
  cancel(runs);
  follow(runs);
  print_status(options, runs);
  return 0;
}

}  // namespace

void add_cancel(CommandLine& mlbench) {
  CommandLine command = mlbench.add_subcommand("cancel", "Stop a run, keeping its finished trials",
                                               {"mlbench cancel latest"});
  add_run_options(command, bind_action(command, cancel_command));
  command.require("RUN");
}

}  // namespace mlbench::cli
