#include <algorithm>

#include "harness/cli/commands.h"
#include "harness/cli/common_options.h"
#include "harness/report/runtime_report.h"
#include "support/error.h"

namespace mlbench::cli {
namespace {

constexpr const char* kSummary = "Report time to train from MLPerf logs";

struct RuntimeOptions : CommonOptions {
  Strings targets;
  bool require_score = false;
};

std::vector<Path> paths_of(const std::string& target, CommonOptions options) {
  if (fs::exists(target)) return {target};
  if (target.find('/') != std::string::npos) throw InputError("{} does not exist", target);
  options.run = target;
  std::vector<Path> paths;
  for (const RunState& run : options.selected_runs()) paths.push_back(run.directory.path());
  return paths;
}

int runtime_command(const RuntimeOptions& options) {
  const mlperf::ScoringRules rules = mlperf::load_scoring_rules(SearchPath::standard());
  std::vector<mlperf::ResultSet> sets;
  for (const std::string& target : options.targets) {
    for (const Path& path : paths_of(target, options)) {
      if (const RunDirectory run(path); run.has_plan()) run.read_plan();  // Refuses a newer format.
      sets.push_back(mlperf::read_result_set(path, rules));
    }
  }
  fmt::print("{}", options.json ? runtime_json(sets) : runtime_text(sets));
  const auto good = [&](const mlperf::ResultSet& set) {
    return set.score_minutes() ||
           (!options.require_score && set.converged() == std::ssize(set.runs));
  };
  return std::all_of(sets.begin(), sets.end(), good) ? 0 : 1;
}

void define(CommandLine& command, const std::string& name) {
  command.set_examples({name + " latest", name + " results/dlrm_dcnv2_20260105_101500 --json"});
  RuntimeOptions& options = bind_action(command, runtime_command);
  command.add_option("PATH", options.targets, "A log, a folder of logs, or a run");
  command.require("PATH");
  command.add_flag("--require-score", options.require_score, "Exit with 1 unless each set has one");
  add_results_option(command, options);
  add_json_option(command, options);
}

}  // namespace

void add_runtime(CommandLine& mlbench) {
  CommandLine command = mlbench.add_subcommand("runtime", kSummary, {});
  define(command, "mlbench runtime");
}

CommandLine make_find_runtime() {
  CommandLine command("find_runtime", kSummary);
  define(command, "find_runtime");
  return command;
}

}  // namespace mlbench::cli
