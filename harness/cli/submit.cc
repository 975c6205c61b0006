#include "harness/cli/commands.h"
#include "harness/cli/common_options.h"
#include "harness/cli/follow.h"
#include "harness/job/results.h"
#include "harness/job/submission.h"
#include "harness/report/plan_text.h"
#include "support/error.h"
#include "support/stop_signal.h"

namespace mlbench::cli {
namespace {

struct SubmitOptions : CommonOptions {
  std::string benchmark;
  std::string system;
  std::string preset;
  std::string trials;
  std::string idle_time;
  Strings assignments;
  Strings tags;
  bool dry_run = false;
  bool wait = false;
};

Selection selection_of(const SubmitOptions& options) {
  Selection selection{options.benchmark, options.system};
  if (selection.system.empty()) {
    selection.system = environment_variable("MLBENCH_SYSTEM").value_or("local");
  }
  for (const std::string& text : options.assignments)
    selection.assignments.push_back({text, "--set"});
  const auto shorthand = [&](const char* option, const std::string& key, const std::string& value) {
    if (!value.empty()) selection.assignments.push_back({key + '=' + value, option});
  };
  shorthand("--preset", "preset", options.preset);
  shorthand("--nexp", "trials", options.trials);
  shorthand("--idle-time", "idle_time", options.idle_time);
  return selection;
}

int submit_command(const SubmitOptions& options) {
  Plan plan = make_plan(resolve(selection_of(options), SearchPath::standard()), options.tags);
  const Path results = options.results_folder();
  const Path expected = RunDirectory(RunDirectory::preferred_path(results, plan)).path();
  const std::string preflight = run_preflight(plan, expected);
  if (options.dry_run) {
    fmt::print("{}", (options.json ? dry_run_json : dry_run_text)(plan, expected, preflight));
    return 0;
  }

  // A folder that we could not index afterwards is refused now, before anything is written to it.
  if (fs::is_directory(results)) Database{results};
  // From here on Ctrl-C must not leave a job behind that has no record.
  catch_stop_signals();
  fmt::print(stderr, "{}\n", plan_headline(plan));
  return attend({RunState::read(submit(std::move(plan), results))}, options, options.wait);
}

}  // namespace

void add_submit(CommandLine& mlbench) {
  CommandLine command = mlbench.add_subcommand(
      "submit", "Run a benchmark here or on Slurm",
      {"mlbench submit dlrm_dcnv2",
       "mlbench submit dlrm_dcnv2 --system cluster.yaml --set nodes=2 --nexp 10 --dry-run"});
  SubmitOptions& options = bind_action(command, submit_command);
  command.add_option("BENCHMARK", options.benchmark, "A benchmark's name or file");
  command.require("BENCHMARK");
  command.add_option("--system NAME|FILE", options.system, "[$MLBENCH_SYSTEM, else local]");
  command.add_option("--preset NAME", options.preset, "One of the benchmark's presets");
  command.add_option("--set KEY=VALUE", options.assignments, "Override any key; may be repeated");
  command.add_option("--nexp N", options.trials, "The number of trials");
  command.add_option("--idle-time SECONDS", options.idle_time, "The pause between trials");
  command.add_option("--tag TAG", options.tags, "A label to find the run by; may be repeated");
  command.add_flag("--dry-run", options.dry_run, "Show the plan and job script; write nothing");
  command.add_flag("--wait", options.wait, "Wait for a Slurm job as for a local one");
  add_results_option(command, options);
  add_json_option(command, options);
}

}  // namespace mlbench::cli
