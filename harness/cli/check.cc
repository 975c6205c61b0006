#include <fmt/core.h>

#include <algorithm>

#include "harness/cli/commands.h"
#include "harness/cli/log_targets.h"
#include "harness/report/check_report.h"
#include "harness/report/mlperf_json.h"

namespace mlbench::cli {
namespace {

struct CheckOptions : CommonOptions {
  Strings targets;
  std::string ruleset = mlperf::kDefaultRuleset;
  std::string rcp;
};

int check_command(const CheckOptions& options) {
  const mlperf::Ruleset ruleset = mlperf::load_ruleset(options.ruleset, SearchPath::standard());
  mlperf::ReferencePoints reference(options.rcp);
  std::vector<mlperf::SetCheck> checks;
  for (const mlperf::ResultSet& set : sets_named(options.targets, options)) {
    checks.push_back(mlperf::check_set(set, ruleset, reference));
  }
  fmt::print("{}", options.json ? check_json(checks) : check_text(checks));
  return std::all_of(checks.begin(), checks.end(), std::mem_fn(&mlperf::SetCheck::passed)) ? 0 : 1;
}

}  // namespace

void add_check(CommandLine& mlbench) {
  CommandLine command = mlbench.add_subcommand(
      "check", "Check logs against MLPerf's rules",
      {"mlbench check latest",
       "mlbench check results/xe9780/llama31_8b --ruleset 5.1.0 --rcp rcps"});
  CheckOptions& options = bind_action(command, check_command);
  command.add_option("PATH", options.targets, "A log, a folder or tree of logs, or a run");
  command.require("PATH");
  command.add_option("--ruleset VERSION", options.ruleset, "A name under configs/rules, or a file");
  command.add_option("--rcp DIR", options.rcp,
                     "The reference convergence points [those of an installed mlperf-logging]");
  add_results_option(command, options);
  add_json_option(command, options);
}

}  // namespace mlbench::cli
