#include "harness/cli/commands.h"
#include "harness/cli/common_options.h"

namespace mlbench::cli {
namespace {

int status_command(const CommonOptions& options) {
  print_status(options, options.selected_runs());
  return 0;
}

}  // namespace

void add_status(CommandLine& mlbench) {
  CommandLine command = mlbench.add_subcommand("status", "Show a run's state, trials and figures",
                                               {"mlbench status latest --json"});
  add_run_options(command, bind_action(command, status_command));
}

}  // namespace mlbench::cli
