#include "harness/cli/commands.h"
#include "harness/cli/log_targets.h"
#include "harness/report/mlperf_json.h"
#include "harness/report/runtime_report.h"
#include "harness/report/table.h"
#include "support/error.h"

namespace mlbench::cli {
namespace {

constexpr const char* kSummary = "Report time to train from MLPerf logs";

struct RuntimeOptions : CommonOptions {
  Strings targets;
  bool csv = false;
  bool require_score = false;
};

int runtime_command(const RuntimeOptions& options) {
  if (options.json && options.csv) throw InputError("choose either --json or --csv");
  const std::vector<mlperf::ResultSet> sets = sets_named(options.targets, options);
  const auto print = options.json ? runtime_json : options.csv ? runtime_csv : runtime_text;
  fmt::print("{}", print(sets));
  bool all_good = true;
  for (const mlperf::ResultSet& set : sets) {
    // The table has them in it, so that they reach a file that it is sent to.
    for (const std::string& warning : print != runtime_text ? set.warnings : Strings()) {
      warn(printable(set.path.string() + ": " + warning));
    }
    const bool all_converged = !set.runs.empty() && set.converged() == std::ssize(set.runs);
    all_good &=
        set.score_minutes() || (all_converged && !options.require_score && !set.scaling_unreadable);
  }
  return all_good ? 0 : 1;
}

void define(CommandLine& command, const std::string& name) {
  command.set_examples({name + " latest", name + " $LOGDIR > $LOGDIR/runtime_results.txt",
                        name + " training_results_v5.1 --csv"});
  RuntimeOptions& options = bind_action(command, runtime_command);
  command.add_option("PATH", options.targets, "A log, a folder or tree of logs, or a run");
  command.require("PATH");
  command.add_flag("--require-score", options.require_score, "Exit with 1 unless each set has one");
  add_results_option(command, options);
  add_json_option(command, options);
  command.add_flag("--csv", options.csv, "Print a row of CSV for each run");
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
