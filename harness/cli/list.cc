#include "harness/cli/commands.h"
#include "harness/cli/common_options.h"
#include "harness/job/results.h"
#include "harness/report/run_json.h"
#include "harness/report/run_text.h"
#include "support/error.h"

namespace mlbench::cli {
namespace {

struct ListOptions : CommonOptions {
  RunFilter filter;
};

Strings run_states() {
  using namespace state;
  const auto states = {kPending, kRunning, kSucceeded, kFailed, kSkipped, kCancelled, kLost};
  return {states.begin(), states.end()};
}

std::string listing(const ListOptions& options) {
  const Results results(options.results_folder());
  for (const auto& [id, problem] : results.problems()) warn(problem);
  const std::vector<RunRow> runs = results.database().runs(options.filter);
  if (options.json) return run_list_json(results, runs);
  if (runs.empty()) fmt::print(stderr, "No runs found in {}.\n", options.results_folder().string());
  return runs.empty() ? "" : run_list_text(runs);
}

int list_command(const ListOptions& options) {
  const std::string& wanted = options.filter.state;
  if (!wanted.empty() && !contains(run_states(), wanted)) {
    throw InputError("--state takes one of {}, not '{}'", join(run_states(), ", "), wanted);
  }
  fmt::print("{}", listing(options));
  return 0;
}

}  // namespace

void add_list(CommandLine& mlbench) {
  CommandLine command = mlbench.add_subcommand(
      "list", "List runs, oldest first", {"mlbench list --benchmark dlrm_dcnv2 --state failed"});
  ListOptions& options = bind_action(command, list_command);
  command.add_option("--benchmark NAME", options.filter.benchmark, "Only runs of this benchmark");
  command.add_option("--system NAME", options.filter.system, "Only runs on this system");
  command.add_option("--tag TAG", options.filter.tag, "Only runs with this tag");
  command.add_option("--state STATE", options.filter.state, "One of " + join(run_states(), ", "));
  add_results_option(command, options);
  add_json_option(command, options);
}

}  // namespace mlbench::cli
