#include "harness/cli/commands.h"
#include "harness/cli/common_options.h"
#include "harness/cli/follow.h"
#include "harness/cli/selection.h"
#include "harness/config/campaign.h"
#include "harness/control/submission.h"
#include "harness/index/results.h"
#include "harness/job/preflight.h"
#include "harness/report/plan_report.h"
#include "support/error.h"
#include "support/stop_signal.h"

namespace mlbench::cli {
namespace {

struct SubmitOptions : CommonOptions {
  std::string benchmark;
  Strings systems;
  std::string preset;
  std::string trials;
  std::string idle_time;
  std::string exclude;
  std::string max_running;
  Strings assignments;
  Strings sweeps;
  Strings tags;
  bool dry_run = false;
  bool hold = false;
  bool wait = false;
  bool strict = false;
};

Selection selection_on(const std::string& system, const SubmitOptions& options) {
  Selection selection = selection_of(options.benchmark, system, options.assignments);
  const auto shorthand = [&](const char* option, const std::string& key, const std::string& value) {
    if (!value.empty()) selection.assignments.push_back({key + '=' + value, option});
  };
  shorthand("--preset", "preset", options.preset);
  shorthand("--nexp", "trials", options.trials);
  shorthand("--idle-time", "idle_time", options.idle_time);
  shorthand("--exclude", "slurm.exclude", options.exclude);
  shorthand("--strict", "checks.strict", options.strict ? "true" : "");
  return selection;
}

int cap_of(const SubmitOptions& options, const Campaign& campaign) {
  if (options.max_running.empty()) return campaign.max_running;
  const int64_t cap = parse_integer(options.max_running).value_or(0);
  if (cap < 1) {
    throw InputError("--max-running takes a whole number from 1, not '{}'", options.max_running);
  }
  return static_cast<int>(std::min<int64_t>(cap, std::ssize(campaign.runs)));
}

std::vector<Plan> plans_on(const std::string& system, const SubmitOptions& options) {
  const SearchPath search = SearchPath::standard();
  const Campaign campaign = expand_campaign(selection_on(system, options), options.sweeps, search);
  check_run_count(campaign.runs.size() * std::max<size_t>(options.systems.size(), 1));
  const int cap = cap_of(options, campaign);
  std::vector<Plan> plans;
  Strings told;
  for (const Variant& variant : campaign.runs) {
    Configuration configuration = resolve(variant.selection, search);
    for (const std::string& notice : configuration.notices) {
      if (!contains(told, notice)) warn(told.emplace_back(notice));
    }
    Plan& plan = plans.emplace_back(make_plan(std::move(configuration), options.tags));
    const std::unique_ptr<Launcher> launcher = plan.launcher();
    if (plan.launch.launcher != plans[0].launch.launcher) {
      throw InputError("the runs of one system must have the same launcher");
    }
    if (options.hold && !launcher->has_queue())
      throw InputError("--hold needs a system with Slurm");
    plan.swept = variant.swept;
    // Local runs go one at a time by default, because they would share this host's hardware.
    plan.max_running = cap == 0 && launcher->runs_on_this_host() ? 1 : cap;
  }
  return plans;
}

std::vector<Plan> plans_of(const SubmitOptions& options) {
  std::vector<Plan> plans;
  Strings names;
  for (const std::string& system : options.systems.empty() ? Strings{""} : options.systems) {
    for (Plan& plan : plans_on(system, options)) plans.push_back(std::move(plan));
    if (contains(names, plans.back().system)) {
      throw InputError("--system: two systems are named '{}'", plans.back().system);
    }
    names.push_back(plans.back().system);
  }
  return plans;
}

int submit_command(const SubmitOptions& options) {
  std::vector<Plan> plans = plans_of(options);
  const Path results = options.results_folder();
  std::vector<report::DryRun> checked;
  for (const Plan& plan : plans) {
    const Path expected = RunDirectory(RunDirectory::preferred_path(results, plan)).path();
    checked.push_back({plan, expected, run_preflight(plan, expected, options.dry_run)});
  }
  if (options.dry_run) {
    options.json ? report::show(dry_run_json(checked)) : report::show(dry_run_document(checked));
    return 0;
  }

  // Open the database now, so that a folder that cannot be indexed is rejected before anything is
  // written to it.
  if (fs::is_directory(results)) Database{results};
  // From here on Ctrl-C cancels what has been submitted.
  catch_stop_signals();
  for (const Plan& plan : plans) fmt::print(stderr, "{}\n", report::plan_headline(plan));
  return follow_or_detach(submit(std::move(plans), results, options.hold), options, options.wait);
}

}  // namespace

void add_submit(CommandLine& mlbench) {
  CommandLine command = mlbench.add_subcommand(
      "submit", "Run a benchmark or a suite, locally or on Slurm",
      {"mlbench submit dlrm_dcnv2",
       "mlbench submit dlrm_dcnv2 --system cluster.yaml --set nodes=2 --nexp 10 --dry-run",
       "mlbench submit llama31_8b --sweep nodes=1,2,4 --max-running 1",
       "mlbench submit acceptance --system cpu_nodes --system gpu_nodes --wait"});
  SubmitOptions& options = bind_action(command, submit_command);
  command.add_option("BENCHMARK", options.benchmark,
                     "Run this benchmark or suite, given by name or file");
  command.require("BENCHMARK");
  command.add_option("--system NAME|FILE", options.systems,
                     "Run on this system; may be repeated [$MLBENCH_SYSTEM, else local]");
  command.add_option("--preset NAME", options.preset, "Use this preset of the benchmark");
  command.add_option("--set KEY=VALUE", options.assignments,
                     "Override a configuration key; may be repeated");
  command.add_option("--sweep KEY=A,B", options.sweeps,
                     "Submit one run for each of these values; may be repeated");
  command.add_option("--max-running N", options.max_running,
                     "Let at most N of the jobs run at once");
  command.add_option("--nexp N", options.trials, "Run N trials");
  command.add_option("--idle-time SECONDS", options.idle_time, "Pause this long between trials");
  command.add_option("--exclude NODES", options.exclude, "Keep Slurm jobs off these nodes");
  command.add_option("--tag TAG", options.tags,
                     "Add a tag by which to find the run later; may be repeated");
  command.add_flag("--dry-run", options.dry_run,
                   "Show the plan and the job script, but submit nothing");
  command.add_flag("--hold", options.hold,
                   "Hold the jobs in the queue until 'mlbench resume' releases them");
  command.add_flag("--wait", options.wait,
                   "Wait for a Slurm job to end; a local job is always waited for");
  command.add_flag(
      "--strict", options.strict,
      "Fail every skipped check, and every figure that has nothing to be compared with");
  add_results_option(command, options);
  add_json_option(command, options);
}

}  // namespace mlbench::cli
