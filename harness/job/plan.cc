#include "harness/job/plan.h"

#include <cmath>

#include "harness/config/references.h"
#include "launchers/slurm_time.h"

namespace mlbench {
namespace {

std::optional<int64_t> time_limit_minutes(const Plan& plan) {
  constexpr int64_t kMarginMinutes = 5;
  const auto minutes = [](double seconds) { return static_cast<int64_t>(std::ceil(seconds / 60)); };
  if (const auto chosen = parse_slurm_time(plan.settings.text("slurm.time")))
    return minutes(*chosen);
  if (plan.trial_seconds() == 0) return std::nullopt;
  const double idle = (plan.trials() - 1) * plan.settings.number("idle_time").value();
  return minutes(plan.trials() * plan.trial_seconds() + idle) + kMarginMinutes;
}

}  // namespace

int64_t Plan::trial_seconds() const {
  return parse_slurm_time(settings.text("trial_time")).value_or(0);
}

LaunchSettings Plan::launch_settings() const {
  const auto count = [&](const char* key) {
    return static_cast<int>(settings.integer(key).value());
  };
  return {.launcher = settings.text("launcher"),
          .nodes = count("nodes"),
          .ranks_per_node = count("ranks_per_node"),
          .gpus_per_node = count("gpus_per_node"),
          .cpus_per_rank = settings.integer("cpus_per_rank"),
          .time_limit_minutes = time_limit_minutes(*this),
          .slurm = {.account = settings.text("slurm.account"),
                    .partition = settings.text("slurm.partition"),
                    .qos = settings.text("slurm.qos"),
                    .mpi = settings.text("slurm.mpi"),
                    .exclusive = settings.is_true("slurm.exclusive")}};
}

Command Plan::command(std::string_view key, const Path& run_directory, int trial) const {
  const TrialVariables variables = {{"run.dir", run_directory},
                                    {"trial.index", std::to_string(trial)},
                                    {"trial.seed", std::to_string(seed(trial))}};
  const auto text = [&](std::string_view name) {
    return join(expand(settings, name, variables).items, ",");
  };
  Command command{.argv = expand(settings, key, variables).items, .folder = text("workdir")};
  // Our own programs are found beside us, wherever we are installed.
  if (!command.argv.empty() && command.argv[0].starts_with("mlbench-")) {
    const Path sibling = program_folder() / command.argv[0];
    if (fs::exists(sibling)) command.argv[0] = sibling;
  }

  Environment& environment = command.environment;
  environment["MLBENCH_RUN_DIR"] = run_directory;
  environment["MLBENCH_TRIAL"] = variables.at("trial.index");
  environment["MLBENCH_RANKS"] = std::to_string(launch_settings().ranks());
  environment["SEED"] = variables.at("trial.seed");
  if (settings.find("cpus_per_rank")) environment["OMP_NUM_THREADS"] = text("cpus_per_rank");
  for (const std::string& name : settings.keys_in("env")) {
    environment[name.substr(name.find('.') + 1)] = text(name);
  }
  return command;
}

Plan make_plan(Configuration configuration, Strings tags) {
  return {.benchmark = std::move(configuration.benchmark),
          .system = std::move(configuration.system),
          .user = user_name(),
          .version = MLBENCH_VERSION,
          .submitted_ms = now_ms(),
          .tags = std::move(tags),
          .settings = std::move(configuration.settings)};
}

}  // namespace mlbench
