#include "harness/checks/metric.h"
#include "harness/cli/commands.h"
#include "harness/cli/common_options.h"
#include "harness/config/recorded_references.h"
#include "harness/job/run_checks.h"
#include "support/error.h"

namespace mlbench::cli {
namespace {

struct StatusOptions : CommonOptions {
  std::string references;
};

/// Returns whether the run was good enough, if it had anything to record.
bool record_references(const RunState& run, const Path& folder) {
  const RunChecks found = checks_of(run);
  if (!found.verdict.is_good()) {
    warn(fmt::format("{} is no reference: its state is {}", found.id, found.verdict.state));
    return false;
  }
  RecordedReferences references{run.plan.benchmark, run.plan.system,
                                conditions_of(run.plan.settings, run.plan.swept)};
  const Strings ignored = run.plan.settings.list("checks.outliers.ignore");
  for (const checks::Metric& metric : checks::group_by_name(found.findings.metrics)) {
    if (!checks::matches_any(ignored, metric.name))
      references.values[metric.name] = metric.median();
  }
  if (references.values.empty()) {
    fmt::print(stderr, "{} has no metrics.\n", found.id);
  } else {
    fmt::print("{}\n", write_references(folder, references, found.id).string());
  }
  return true;
}

int status_command(const StatusOptions& options) {
  const std::vector<RunState> runs = options.selected_runs();
  if (options.references.empty()) {
    print_status(options, runs);
    return 0;
  }
  if (options.json) throw InputError("--record-references prints paths, and takes no --json");
  bool all_good = true;
  for (const RunState& run : runs) all_good &= record_references(run, options.references);
  return all_good ? 0 : 1;
}

}  // namespace

void add_status(CommandLine& mlbench) {
  CommandLine command = mlbench.add_subcommand(
      "status", "Show a run's state, trials, figures and checks",
      {"mlbench status latest --json", "mlbench status latest --record-references configs"});
  StatusOptions& options = bind_action(command, status_command);
  add_run_options(command, options);
  command.add_option("--record-references DIR", options.references,
                     "Save the metrics in a folder of configurations, for later runs to meet");
}

}  // namespace mlbench::cli
