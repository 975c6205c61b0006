#include "harness/cli/commands.h"
#include "harness/cli/common_options.h"
#include "harness/cli/suggestions.h"
#include "harness/job/results.h"
#include "harness/report/catalog_report.h"
#include "harness/report/run_json.h"
#include "harness/report/run_text.h"
#include "support/error.h"

namespace mlbench::cli {
namespace {

struct ListOptions : CommonOptions {
  std::string what = "runs";
  std::string name;
  RunFilter filter;
};

std::string listing(const ListOptions& options) {
  const Results results(options.results_folder());
  for (const auto& [id, problem] : results.problems()) warn(problem);
  RunFilter filter = options.filter;
  if (!options.name.empty()) filter.benchmark = options.name;
  const std::vector<RunRow> runs = results.database().runs(filter);
  if (options.json) return run_list_json(results, runs);
  if (runs.empty()) fmt::print(stderr, "No runs found in {}.\n", options.results_folder().string());
  return runs.empty() ? "" : run_list_text(runs);
}

std::string catalog_listing(const ListOptions& options) {
  const std::string& what = options.what;
  const Strings known = listable();
  if (!contains(known, what))
    throw InputError("cannot list '{}'{}\nKnown: {}", what, did_you_mean(what, known),
                     join(known, ", "));
  const std::string kind = what == "presets" ? "benchmark" : what.substr(0, what.size() - 1);
  std::string only = options.name;
  if (only.empty() && kind == "benchmark") only = options.filter.benchmark;
  if (only.empty() && kind == "system") only = options.filter.system;
  const SearchPath search = SearchPath::standard();
  const std::vector<CatalogEntry> entries =
      only.empty() ? catalog(kind, search) : std::vector{look_up(kind, only, search)};
  for (const CatalogEntry& entry : entries) {
    if (!entry.problem.empty()) warn(entry.problem);
  }
  return (options.json ? catalog_json : catalog_text)(what, entries);
}

int list_command(const ListOptions& options) {
  const std::string& wanted = options.filter.state;
  if (!wanted.empty() && !contains(run_states(), wanted)) {
    throw InputError("--state takes one of {}, not '{}'", join(run_states(), ", "), wanted);
  }
  fmt::print("{}", options.what == "runs" ? listing(options) : catalog_listing(options));
  return 0;
}

}  // namespace

void add_list(CommandLine& mlbench) {
  CommandLine command = mlbench.add_subcommand(
      "list", "List runs, oldest first, or what can be submitted",
      {"mlbench list --benchmark dlrm_dcnv2 --state failed", "mlbench list presets dlrm_dcnv2"});
  ListOptions& options = bind_action(command, list_command);
  command.add_option("WHAT", options.what, "runs, benchmarks, presets, suites or systems");
  command.add_option("NAME", options.name, "Only this one, or those of this benchmark");
  command.add_option("--benchmark NAME", options.filter.benchmark, "Only runs of this benchmark");
  command.add_option("--system NAME", options.filter.system, "Only runs on this system");
  command.add_option("--tag TAG", options.filter.tag, "Only runs with this tag");
  command.add_option("--state STATE", options.filter.state, "One of " + join(run_states(), ", "));
  add_results_option(command, options);
  add_json_option(command, options);
}

}  // namespace mlbench::cli
