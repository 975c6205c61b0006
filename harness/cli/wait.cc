#include "harness/cli/commands.h"
#include "harness/cli/common_options.h"
#include "harness/cli/follow.h"

namespace mlbench::cli {
namespace {

int wait_command(const CommonOptions& options) {
  std::vector<RunState> runs = options.selected_runs();
  follow(runs);
  print_status(options, runs);
  return exit_code_of(runs);
}

}  // namespace

void add_wait(CommandLine& mlbench) {
  CommandLine command =
      mlbench.add_subcommand("wait", "Wait for a run to end, and exit with 0 if it succeeded",
                             {"mlbench wait latest && find_runtime latest"});
  add_run_options(command, bind_action(command, wait_command));
}

}  // namespace mlbench::cli
