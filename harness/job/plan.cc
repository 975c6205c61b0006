#include "harness/job/plan.h"

#include <cmath>

#include "harness/checks/rounds.h"
#include "harness/config/references.h"
#include "harness/config/vendor_variables.h"
#include "launchers/slurm_time.h"

namespace mlbench {
namespace {

std::optional<int64_t> time_limit_minutes(const Plan& plan) {
  const auto minutes = [](double seconds) { return static_cast<int64_t>(std::ceil(seconds / 60)); };
  if (const auto chosen = parse_slurm_time(plan.settings.text("slurm.time")))
    return minutes(*chosen);
  if (plan.trial_seconds() == 0) return std::nullopt;
  const auto seconds = [&](const char* key) {
    return parse_slurm_time(plan.settings.text(key)).value_or(0);
  };
  return minutes(plan.longest_seconds() + seconds("data.stage_time") +
                 seconds("slurm.time_margin"));
}

int64_t rounds_in_a_trial(const Settings& settings) {
  const std::string scope = settings.text("scope");
  const int64_t nodes = settings.integer("nodes").value();
  if (scope == "node") return checks::count_node_rounds(nodes);
  if (scope != "pair") return 1;
  return checks::count_pair_rounds(nodes, settings.integer("pair_rounds").value());
}

/// The job runner is on the job's first node, as rank 0 of a whole step is.
std::string address_of_rank_0(const Plan& plan) {
  if (plan.settings.text("launcher") == "local") return "127.0.0.1";
  return plan.step_nodes.empty() ? host_name() : plan.step_nodes.front();
}

}  // namespace

bool Plan::is_split() const { return contains({"node", "pair"}, settings.text("scope")); }

int64_t Plan::trial_seconds() const {
  return parse_slurm_time(settings.text("trial_time")).value_or(0);
}

double Plan::longest_seconds() const {
  const double idle = (trials() - 1) * settings.number("idle_time").value_or(0);
  return 1.0 * trials() * rounds_in_a_trial(settings) * trial_seconds() + idle;
}

LaunchSettings Plan::launch_settings() const {
  const auto count = [&](const char* key) {
    return static_cast<int>(settings.integer(key).value());
  };
  return {.launcher = settings.text("launcher"),
          .nodes = step_nodes.empty() ? count("nodes") : static_cast<int>(step_nodes.size()),
          .ranks_per_node = count("ranks_per_node"),
          .gpus_per_node = count("gpus_per_node"),
          .cpus_per_rank = settings.integer("cpus_per_rank"),
          .time_limit_minutes = time_limit_minutes(*this),
          .slurm = {.account = settings.text("slurm.account"),
                    .partition = settings.text("slurm.partition"),
                    .qos = settings.text("slurm.qos"),
                    .mpi = settings.text("slurm.mpi"),
                    .exclusive = settings.is_true("slurm.exclusive"),
                    .reservation = settings.text("slurm.reservation"),
                    .constraint = settings.text("slurm.constraint"),
                    .nodelist = settings.text("slurm.nodelist"),
                    .exclude = settings.text("slurm.exclude"),
                    .cpu_bind = settings.text("slurm.cpu_bind"),
                    .gpu_bind = settings.text("slurm.gpu_bind"),
                    .request_gpus = settings.is_true("slurm.request_gpus"),
                    .request_tasks = settings.text("batch_script").empty(),
                    .outlives_nodes = is_split(),
                    .directives = settings.list("slurm.directives"),
                    .sbatch_options = settings.list("slurm.sbatch_options"),
                    .srun_options = settings.list("slurm.srun_options")},
          .step_nodes = step_nodes};
}

Strings Plan::expanded(std::string_view key, const Path& run_directory, int trial) const {
  const TrialVariables late = {{"run.dir", run_directory},
                               {"trial.index", std::to_string(trial)},
                               {"trial.seed", std::to_string(seed(trial))}};
  return expand(settings, key, late).items;
}

Environment Plan::variables(const Path& run_directory, int trial) const {
  Environment result;
  // Names such as MODEL are too common to set for a program that does not expect them.
  for (const char* key : {"container.image", "config_script", "batch_script"}) {
    if (settings.text(key).empty()) continue;
    result = vendor_environment(settings);
    result["LOGDIR"] = run_directory;
    if (const auto minutes = time_limit_minutes(*this)) {
      result["WALLTIME"] = std::to_string(*minutes);
    }
  }
  result["MLBENCH_RUN_DIR"] = run_directory;
  result["MLBENCH_TRIAL"] = std::to_string(trial);
  result["MLBENCH_RANKS"] = std::to_string(launch_settings().ranks());
  result["SEED"] = std::to_string(seed(trial));
  result["MASTER_ADDR"] = address_of_rank_0(*this);
  // Below the ports that the kernel hands out, and unlike that of another job on the node.
  result["MASTER_PORT"] = std::to_string(29500 + seed(trial) % 3000);
  if (settings.find("cpus_per_rank")) result["OMP_NUM_THREADS"] = settings.text("cpus_per_rank");
  for (const std::string& name : settings.keys_in("env")) {
    result[name.substr(name.find('.') + 1)] = join(expanded(name, run_directory, trial), ",");
  }
  return result;
}

Command Plan::command(std::string_view key, const Path& run_directory, int trial) const {
  Command command{.argv = expanded(key, run_directory, trial),
                  .folder = join(expanded("workdir", run_directory, trial), ",")};
  if (!command.argv.empty()) command.argv[0] = with_our_programs(command.argv[0]);
  if (environment) command.environment = *environment;
  for (auto& [name, value] : variables(run_directory, trial)) command.environment[name] = value;
  return command;
}

std::string with_our_programs(const std::string& program) {
  const Path sibling = program_folder() / program;
  return program.starts_with("mlbench-") && fs::exists(sibling) ? sibling.string() : program;
}

Plan make_plan(Configuration configuration, Strings tags) {
  return {.benchmark = std::move(configuration.benchmark),
          .system = std::move(configuration.system),
          .user = user_name(),
          .version = MLBENCH_VERSION,
          .submitted_ms = now_ms(),
          .tags = std::move(tags),
          .settings = std::move(configuration.settings),
          .environment = std::move(configuration.environment)};
}

}  // namespace mlbench
