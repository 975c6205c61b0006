#include "harness/site/steps.h"

#include <fmt/core.h>

#include "launchers/slurm_options.h"

namespace mlbench::site {
namespace {

Strings after_setup(const Plan& plan, const Strings& argv) {
  std::string script;
  for (const std::string& line : plan.settings.list("setup")) {
    const std::string complaint = fmt::format("{}the setup line failed: {}", kOurError, line);
    script += fmt::format("eval {} >&2 || {{ echo {} >&2; exit 1; }}\n", shell_quote(line),
                          shell_quote(complaint));
  }
  if (script.empty()) return argv;
  return {"/bin/bash", "-c", script + "exec " + shell_join(argv)};
}

Environment environment_of(const Plan& plan) {
  Environment environment = without_job_variables(current_environment());
  for (const auto& [name, value] : plan.variables(fs::current_path(), 0)) environment[name] = value;
  return environment;
}

}  // namespace

Answer run_on_this_host(const Plan& plan, const Strings& argv) {
  return ask(Command{uses_slurm(plan) ? argv : after_setup(plan, argv), environment_of(plan)});
}

Answer run_step(const Plan& plan, LaunchSettings launch, Spread spread, const Strings& argv) {
  launch.time_limit_minutes = 3;
  Command command{.environment = environment_of(plan)};
  command.environment["MLBENCH_RANKS"] = std::to_string(launch.ranks());
  const auto launcher = make_launcher(launch.launcher);
  if (!uses_slurm(plan)) {
    command.argv = after_setup(plan, launcher->step_command(launch, spread, argv));
    return ask(command, Seconds(90));
  }
  command.argv = {"salloc", "--quiet", "--immediate=120", "--job-name=mlbench-doctor"};
  append(command.argv, resource_options(launch));
  append(command.argv, launcher->step_command(launch, spread, after_setup(plan, argv)));
  return ask(command, Seconds(330));
}

}  // namespace mlbench::site
