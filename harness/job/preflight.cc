#include "harness/job/preflight.h"

#include "harness/checks/admission.h"
#include "harness/config/schema.h"
#include "harness/job/staging.h"
#include "harness/job/trial_step.h"
#include "support/error.h"
#include "support/units.h"

namespace mlbench {
namespace {

/// A path in the run directory is made later, and one on the nodes' own disks cannot be seen here.
void check_exists(const Plan& plan, const Path& run_directory, std::string_view what,
                  const std::string& path) {
  std::error_code error;
  if (path.empty() || !plan.settings.is_true("check_paths") ||
      path.starts_with(run_directory.native()) || fs::exists(path, error)) {
    return;
  }
  throw InputError(
      "{} {} {}, so nothing was submitted\nIf only the nodes have it, set "
      "check_paths=false.",
      what, path, error ? "is out of reach: " + error.message() : "does not exist");
}

void check_program(const Plan& plan, const std::string& key, const Command& command) {
  if (join(command.argv, "").empty() || find_program(command)) return;
  const std::string missing = fmt::format("'{}' is no executable on this host", command.argv[0]);
  if (plan.settings.text("launcher") == "local" && plan.settings.text("setup").empty()) {
    fail_at(plan.settings.find(key)->origin, missing);
  }
  warn(missing + "; the job will fail unless its nodes have it");
}

void check_srun_has_pyxis() {
  const Command help{.argv = {"srun", "--help"}};
  const auto configuration = environment_variable("SLURM_CONF");
  if (!find_program(help) || (configuration && !fs::exists(*configuration))) return;
  const Captured result = capture(help, Seconds(120));
  if (result.status.ok() && result.output.find("--container-image") == std::string::npos) {
    throw InputError(
        "this Slurm has no pyxis: 'srun --help' lists no --container-image\nFor Apptainer, set "
        "container.runtime=apptainer.");
  }
}

void check_container(const Plan& plan, const Path& run_directory, const Container& container) {
  for (const Mount& mount : container.mounts) {
    check_exists(plan, run_directory, "the source of the mount " + mount.target + ',',
                 mount.source);
  }
  trial_step(with_staged_data(plan), run_directory, 0);  // Refuses what the runtime cannot carry.
  if (container.runtime == "pyxis") {
    check_srun_has_pyxis();
  } else {
    check_program(plan, "container.runtime", {.argv = {"apptainer"}});
  }
}

void check_staging(const Plan& plan) {
  const std::string folder = staging_folder(plan).lexically_normal();
  for (const StagedCopy& copy : staged_copies(plan)) {
    if (!folder.starts_with((copy.source / "").native())) continue;
    fail_at(
        plan.settings.find("data.stage_to")->origin,
        fmt::format("'data.stage_to' lies within {}, which it is to copy", copy.source.string()));
  }
}

/// A limit from a script, say, knows nothing of our idle time.
void warn_of_short_time_limit(const Plan& plan) {
  const double limit = 60.0 * plan.launch_settings().time_limit_minutes.value_or(0);
  if (plan.settings.text("launcher") != "slurm" || limit == 0 || limit >= plan.longest_seconds()) {
    return;
  }
  warn(fmt::format("slurm.time is {}, but the trials and the idle time may take {}",
                   format_duration(limit), format_duration(plan.longest_seconds())));
}

void check_workload(const Plan& plan, const Path& run_directory) {
  const Settings& settings = plan.settings;
  const Command command = plan.command("command", run_directory, 0);
  if (!command.folder.native().starts_with(run_directory.native()) &&
      !fs::is_directory(command.folder)) {
    fail_at(settings.find("workdir")->origin,
            fmt::format("the workdir {} does not exist", command.folder.string()));
  }
  const std::optional<Container> container = container_of(plan, run_directory, 0);
  if (container && !is_registry_image(container->image)) {
    check_exists(plan, run_directory, "the image", container->image);
  }
  const bool has_script = !settings.text("batch_script").empty();
  if (has_script || !settings.text("data.stage_to").empty()) {
    for (const std::string& key : data_keys()) {
      check_exists(plan, run_directory, key, settings.text(key));
    }
  }
  if (has_script) {
    // A folder of the run goes on the script's PATH.
    if (run_directory.native().find(':') == std::string::npos) return;
    throw InputError("a batch_script cannot run in {}, which has a ':'", run_directory.string());
  }
  if (container) return check_container(plan, run_directory, *container);
  if (!settings.is_true("optional")) check_program(plan, "command", command);
}

}  // namespace

std::string run_preflight(const Plan& plan, const Path& run_directory) {
  constexpr Seconds kTimeout(3600);
  checks::rules_of(plan.settings);  // Refuses a bad pattern.
  if (const std::string reason = checks::reason_to_skip(plan.settings); !reason.empty()) {
    return fmt::format("It will be skipped: {}.\n", reason);
  }
  check_workload(plan, run_directory);
  check_staging(plan);
  warn_of_short_time_limit(plan);
  for (const std::string& key : plan.settings.keys_in("hooks")) {
    if (key != "hooks.timeout") check_program(plan, key, plan.command(key, run_directory, 0));
  }
  Command command = plan.command("preflight", run_directory, 0);
  if (join(command.argv, "").empty()) return "";
  if (!fs::is_directory(command.folder)) command.folder.clear();
  if (plan.settings.is_true("optional") && !find_program(command)) return "";
  command.environment = without_job_variables(command.environment);
  const Captured result = capture(command, kTimeout);
  if (!result.status.ok()) {
    throw InputError("the preflight of {} failed ({}), so nothing was submitted\n{}",
                     plan.benchmark, result.status.describe(), trim(result.output + result.errors));
  }
  return result.output + result.errors;
}

}  // namespace mlbench
