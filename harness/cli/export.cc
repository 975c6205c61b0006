#include <algorithm>

#include "harness/cli/commands.h"
#include "harness/cli/log_targets.h"
#include "harness/mlperf/find_sets.h"
#include "harness/mlperf/submission_tree.h"
#include "harness/report/mlperf_json.h"
#include "harness/report/table.h"
#include "support/error.h"

namespace mlbench::cli {
namespace {

struct ExportOptions : CommonOptions {
  Strings targets;
  std::string output;
  std::string system;
  Strings assignments;
  std::string rcp;
};

std::vector<RunState> distinct_runs(const ExportOptions& options) {
  std::vector<RunState> runs;
  for (const std::string& target : options.targets) {
    if (fs::is_directory(target) && !mlperf::is_run_directory(target)) {
      throw InputError("{} is no run; bring its logs in with mlbench import first", target);
    }
    for (RunState& run : runs_named(target, options)) {
      const auto same = [&](const RunState& one) {
        return one.directory.path() == run.directory.path();
      };
      if (std::none_of(runs.begin(), runs.end(), same)) runs.push_back(std::move(run));
    }
  }
  return runs;
}

int export_command(const ExportOptions& options) {
  if (options.output.empty()) throw InputError("-o needs the name of a folder");
  const mlperf::SubmissionKeys keys(options.system, options.assignments);
  mlperf::ReferencePoints reference(options.rcp);
  const auto entries = mlperf::prepare_entries(distinct_runs(options), keys, reference);
  mlperf::write_submission_tree(entries, options.output);

  Table table({"Folder", "Division", "Runs", ">Minutes (unverified)", ">Factor", "Caveats"});
  for (const mlperf::Entry& entry : entries) {
    for (const std::string& warning : entry.warnings) warn(printable(warning));
    table.add_row({mlperf::results_folder_of(entry, options.output), entry.division,
                   fmt::format("{} of {}", entry.set.runs.size(), entry.runs_pooled),
                   cell(entry.set.score_minutes(), 4), cell(entry.set.scaling_factor, 6),
                   join(entry.set.caveats(), ", ")});
  }
  fmt::print("{}", options.json ? export_json(entries, options.output) : table.render());
  return 0;
}

}  // namespace

void add_export(CommandLine& mlbench) {
  CommandLine command =
      mlbench.add_subcommand("export", "Write runs as an MLPerf submission",
                             {"mlbench export latest -o submission --set mlperf.submitter=Acme"});
  ExportOptions& options = bind_action(command, export_command);
  command.add_option("RUN", options.targets,
                     "Runs or groups; those of one configuration are pooled");
  command.require("RUN");
  command.add_option("-o,--output DIR", options.output, "Gets a folder for the submitter");
  command.require("--output");
  command.add_option("--system NAME", options.system,
                     "Take the mlperf keys from this system's file");
  command.add_option("--set KEY=VALUE", options.assignments, "Set one of the mlperf keys");
  command.add_option("--rcp DIR", options.rcp,
                     "The reference convergence points [those of an installed mlperf-logging]");
  add_results_option(command, options);
  add_json_option(command, options);
}

}  // namespace mlbench::cli
