#include "harness/job/trial_step.h"

#include "support/error.h"

namespace mlbench {

std::optional<Container> container_of(const Plan& plan, const Path& run_directory, int trial) {
  const auto list = [&](const char* key) { return plan.expanded(key, run_directory, trial); };
  Container container{.runtime = plan.settings.text("container.runtime"),
                      .image = join(list("container.image"), ""),
                      .workdir = join(list("container.workdir"), ""),
                      .options = list("container.options"),
                      .variables = plan.variables(run_directory, trial)};
  if (container.image.empty()) return std::nullopt;

  Strings mounts = list("container.mounts");
  append(mounts, list("container.extra_mounts"));
  for (const std::string& target : list("container.scratch")) {
    const Path source = scratch_folder(run_directory) / std::to_string(mounts.size());
    mounts.push_back(source.string() + ':' + target);
  }
  std::erase(mounts, "");
  for (const std::string& text : mounts) {
    const std::optional<Mount> mount = parse_mount(text);
    if (!mount) throw InputError("'{}' is no mount of the form SOURCE:/TARGET", text);
    container.mounts.push_back(*mount);
  }

  for (const std::string& name : list("pass_env")) {
    // The host's search paths would hide the image's programs and libraries.
    if (contains({"PATH", "LD_LIBRARY_PATH", "PYTHONPATH"}, name)) continue;
    if (const char* value = std::getenv(name.c_str())) container.variables.emplace(name, value);
  }
  return container;
}

Command trial_step(const Plan& plan, const Path& run_directory, int trial, bool caches_cleared) {
  const LaunchSettings launch = plan.launch_settings();
  const std::unique_ptr<Launcher> launcher = make_launcher(launch.launcher);
  Command command = plan.command("command", run_directory, trial);
  const std::optional<Container> container = container_of(plan, run_directory, trial);
  if (container) {
    command.argv = plan.expanded("command", run_directory, trial);
    command.environment = current_environment();
    command = container_step(*container, *launcher, launch, command);
  } else {
    command.argv = launcher->step_command(launch, Spread::kEveryRank, command.argv);
  }
  command.environment.erase("MLBENCH_CACHE_CLEARED");
  if (caches_cleared) command.environment["MLBENCH_CACHE_CLEARED"] = "1";
  return command;
}

Strings batch_script_argv(const Plan& plan) {
  const std::string script = plan.settings.text("batch_script");
  const std::string text = read_file(script);
  if (!text.starts_with("#!")) return {"/bin/bash", script};
  // As in the kernel, all that follows the interpreter is one argument.
  const std::string_view line = trim(split(text, '\n').front().substr(2));
  const size_t space = std::min(line.find_first_of(" \t"), line.size());
  Strings argv = {std::string(line.substr(0, space)), std::string(trim(line.substr(space))),
                  script};
  std::erase(argv, "");
  return argv;
}

Path scratch_folder(const Path& run_directory) { return run_directory / "scratch"; }

}  // namespace mlbench
