#include <fmt/core.h>

#include "harness/cli/commands.h"
#include "harness/cli/common_options.h"
#include "harness/cli/follow.h"
#include "harness/control/submission.h"
#include "harness/index/results.h"
#include "support/error.h"

namespace mlbench::cli {
namespace {

int cancel_command(const CommonOptions& options) {
  // Skip unreadable runs, so that one damaged record does not keep the rest of a group running.
  Results results(options.results_folder());
  std::vector<Run> runs =
      options.run_is_a_path() ? options.selected_runs() : results.readable_runs(options.run);
  const int exit_code = warn_of_unreadable(results.unreadable());
  if (exit_code != 0) warn("a run that cannot be read is not cancelled, so its job may go on");
  for (const Run& run : runs) {
    if (run.over()) fmt::print(stderr, "{} has ended already.\n", run.id());
  }
  cancel(runs);
  follow(runs);
  if (exit_code == 0) options.expect_whole_group(runs);
  print_final_status(options, runs);
  return exit_code;
}

}  // namespace

void add_cancel(CommandLine& mlbench) {
  CommandLine command = mlbench.add_subcommand("cancel", "Stop a run, and keep its finished trials",
                                               {"mlbench cancel latest"});
  add_run_options(command, bind_action(command, cancel_command));
  command.require("RUN");
}

}  // namespace mlbench::cli
