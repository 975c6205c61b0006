#include "harness/job/monitor_step.h"

#include "support/error.h"

namespace mlbench {

std::unique_ptr<StandingStep> start_monitors(JobContext& context) {
  const Settings& settings = context.plan().settings;
  if (!settings.is_true("telemetry.enabled")) return nullptr;
  const Path folder = context.directory().telemetry_folder(context.job());
  const Strings monitor = {program_folder() / "mlbench-monitor",
                           "--folder=" + folder.string(),
                           "--run=" + context.directory().id(),
                           "--interval=" + settings.text("telemetry.interval"),
                           "--serve=" + settings.text("telemetry.prometheus.enabled"),
                           "--address=" + settings.text("telemetry.prometheus.address"),
                           "--port=" + settings.text("telemetry.prometheus.port")};
  const LaunchSettings launch = context.plan().launch_settings();
  std::unique_ptr<StandingStep> step;
  try {
    fs::create_directories(folder);
    step = std::make_unique<StandingStep>(
        Command{.argv = context.launcher().step_command(launch, Spread::kOncePerNode, monitor)},
        Seconds(10));
    context.keep(step->process_id());
    step->await_ready(launch.nodes);
  } catch (const std::exception& error) {
    warn(fmt::format("telemetry may be missing: {}", error.what()));
  }
  return step;
}

}  // namespace mlbench
