#include "harness/cli/commands.h"
#include "harness/cli/common_options.h"
#include "harness/metrics/trial_relay.h"

namespace mlbench::cli {
namespace {

struct RelayOptions {
  std::string directory;
  int job = 0;
};

int relay_command(const RelayOptions& options) {
  metrics::relay_trials(RunDirectory(options.directory), options.job);
  return 0;
}

}  // namespace

void add_relay_trials(CommandLine& mlbench) {
  CommandLine command =
      mlbench.add_subcommand("relay-trials", "Tell a job's monitors of its trials", {});
  command.hide();
  RelayOptions& options = bind_action(command, relay_command);
  command.add_option("DIRECTORY", options.directory, "The run directory");
  command.add_option("JOB", options.job, "The job's index in the run");
  command.require("DIRECTORY");
}

}  // namespace mlbench::cli
