#include "harness/runner/node_steps.h"

#include "harness/job/staging.h"
#include "launchers/slurm_time.h"
#include "support/error.h"

namespace mlbench {
namespace {

constexpr Seconds kUnlimited(1e9);
constexpr Seconds kStartUp(60);

Seconds hook_timeout(const Plan& plan) {
  const int64_t seconds = parse_slurm_time(plan.settings.text("hooks.timeout")).value_or(0);
  return seconds > 0 ? Seconds(seconds) : kUnlimited;
}

Command on_every_node(const JobContext& context, const Strings& arguments, Command command) {
  Strings argv = {program_folder() / "mlbench-node"};
  append(argv, arguments);
  append(argv, command.argv);
  command.argv =
      context.launcher().step_command(context.plan().launch_settings(), Spread::kOncePerNode, argv);
  return command;
}

/// `when` is one of mlbench-node's verbs.
Command logged_on_every_node(const JobContext& context, const char* when, const std::string& label,
                             Command command) {
  const Path logs = context.directory().hook_folder(context.job());
  fs::create_directories(logs);
  const std::string seconds = fmt::format("{:.0f}", hook_timeout(context.plan()).count());
  return on_every_node(context, {when, label, logs, seconds}, std::move(command));
}

std::string run_to_success(const JobContext& context, const Command& command, Seconds timeout) {
  const Captured result = capture(command, timeout, "", [&] { return context.asked_to_stop(); });
  if (result.status.ok()) return result.output;
  std::fputs(result.errors.c_str(), stderr);
  constexpr std::string_view kMark = "mlbench-node: error: ";
  const size_t mark = result.errors.find(kMark);
  const std::string cause =
      result.errors.substr(mark != std::string::npos ? mark + kMark.size() : 0);
  throw Error("{}", cause.empty() ? result.status.describe() : split(cause, '\n').front());
}

void run_logged(const JobContext& context, const std::string& label, Command command) {
  say(label + " starts");
  run_to_success(context, logged_on_every_node(context, "now", label, std::move(command)),
                 hook_timeout(context.plan()) + kStartUp);
}

}  // namespace

void run_hook(const JobContext& context, std::string_view name, int trial) {
  const std::string key = fmt::format("hooks.{}", name);
  if (context.plan().settings.text(key).empty()) return;
  run_logged(context, name.ends_with("trial") ? fmt::format("{} {}", key, trial) : key,
             context.plan().command(key, context.directory().path(), trial));
}

std::unique_ptr<StandingStep> arm_final_hook(JobContext& context) {
  const std::string key = "hooks.after_job";
  const Plan& plan = context.plan();
  if (plan.settings.text(key).empty()) return nullptr;
  auto step = std::make_unique<StandingStep>(
      logged_on_every_node(context, "finally", key,
                           plan.command(key, context.directory().path(), 0)),
      hook_timeout(plan) + kStartUp);
  context.keep(step->process_id());
  step->await_ready(plan.launch_settings().nodes);
  return step;
}

void stage_data(const JobContext& context) {
  const Plan& unstaged = context.earlier().plan;
  const std::vector<StagedCopy> copies = staged_copies(unstaged);
  if (copies.empty()) return;
  Strings arguments = {"stage", staging_folder(unstaged)};
  for (const StagedCopy& copy : copies) append(arguments, {copy.source, copy.target});
  say("staging starts");
  say(trim(run_to_success(context, on_every_node(context, arguments, {}), kUnlimited)));
}

bool drop_caches(const JobContext& context, int trial) {
  Command command = context.plan().command("caches.command", context.directory().path(), trial);
  if (join(command.argv, "").empty()) {
    command.argv = {"sh", "-c",
                    "sync && { echo 3 >/proc/sys/vm/drop_caches || "
                    "sudo -n /sbin/sysctl vm.drop_caches=3; }"};
  }
  try {
    run_logged(context, "dropping caches", std::move(command));
    return true;
  } catch (const Error& error) {
    say(fmt::format("caches are kept: {}", error.what()));
    return false;
  }
}

void record_affinity(const JobContext& context) {
  LaunchSettings launch = context.plan().launch_settings();
  if (launch.launcher != "slurm") return;
  launch.slurm.mpi = "none";
  const Strings probe = {program_folder() / "mlbench-node", "affinity"};
  try {
    const Command step{.argv = context.launcher().step_command(launch, Spread::kEveryRank, probe)};
    write_atomically(context.directory().affinity_file(context.job()),
                     run_to_success(context, step, kStartUp));
  } catch (const Error& error) {
    say(fmt::format("the ranks' affinity is unknown: {}", error.what()));
  }
}

}  // namespace mlbench
