#include "harness/runner/monitor_step.h"

#include "harness/config/schema.h"
#include "support/error.h"
#include "telemetry/node.h"

namespace mlbench {
namespace {

Strings enabled_sources(const Settings& settings) {
  Strings kinds = telemetry::source_kinds();
  std::erase_if(kinds, [&](const std::string& kind) {
    // A plan may be older than the key.
    const std::string key = "telemetry.sources." + kind;
    return settings.find(key) != nullptr ? !settings.is_true(key)
                                         : find_key(key)->fallback != "true";
  });
  return kinds;
}

std::string text_of(const JobContext& context, const std::string& key) {
  return join(context.plan().expanded("telemetry." + key, context.directory().path(), 0), ",");
}

/// Prometheus takes a wildcard only in a file's name, so all runs share one folder.
Path discovery_prefix(const JobContext& context) {
  const RunDirectory& run = context.directory();
  Path folder = text_of(context, "prometheus.discovery_dir");
  if (folder.empty()) folder = run.path().parent_path() / "prometheus-targets";
  // Runs in different results folders may have one id, but hardly one moment of submission.
  return folder / fmt::format("{}.{}.", run.id(), context.plan().submitted_ms);
}

Command monitor_command(const JobContext& context) {
  const Plan& plan = context.plan();
  const LaunchSettings launch = plan.launch_settings();
  Strings argv = {program_folder() / "mlbench-monitor",
                  "--folder=" + context.directory().telemetry_folder(context.job()).string(),
                  "--run=" + context.directory().id(),
                  "--interval=" + text_of(context, "interval"),
                  "--sources=" + join(enabled_sources(plan.settings), ","),
                  fmt::format("--gpus={}", launch.gpus_per_node),
                  "--power-command=" + text_of(context, "power_command"),
                  "--energy-command=" + text_of(context, "energy_command"),
                  "--serve=" + text_of(context, "prometheus.enabled"),
                  "--address=" + text_of(context, "prometheus.address"),
                  "--port=" + text_of(context, "prometheus.port"),
                  "--discovery=" + discovery_prefix(context).string(),
                  "--pushgateway=" + text_of(context, "prometheus.pushgateway")};
  Command command{context.launcher().step_command(launch, Spread::kOncePerNode, argv)};
  // The monitors are to see the GPUs that the trials will.
  const Environment of_trials = plan.variables(context.directory().path(), 0);
  for (const char* name : {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER"}) {
    if (of_trials.contains(name)) command.environment[name] = of_trials.at(name);
  }
  return command;
}

}  // namespace

Monitors::Monitors(JobContext& context) {
  const Settings& settings = context.plan().settings;
  const bool serves = settings.is_true("telemetry.prometheus.enabled");
  try {
    fs::create_directories(context.directory().telemetry_folder(context.job()));
    if (serves) discovery_prefix_ = discovery_prefix(context);
    // They may wait for a slow sensor twice, and for the Pushgateway.
    monitors_.emplace(monitor_command(context), Seconds(20));
    context.keep(monitors_->process_id());
    if (serves || !settings.text("telemetry.prometheus.pushgateway").empty()) {
      relay_.emplace(Command{{program_folder() / "mlbench", "relay-trials",
                              context.directory().path(), std::to_string(context.job())}},
                     Seconds(2));
      context.keep(relay_->process_id());
    }
    monitors_->await_ready(context.plan().launch_settings().nodes);
  } catch (const std::exception& error) {
    warn(fmt::format("telemetry may be missing: {}", error.what()));
  }
}

Monitors::~Monitors() {
  monitors_.reset();
  if (discovery_prefix_.empty()) return;
  // A monitor that was killed, or whose node failed, has left its file.
  try {
    for (const Path& file : list_folder(discovery_prefix_.parent_path())) {
      if (file.native().starts_with(discovery_prefix_.native())) fs::remove(file);
    }
  } catch (const std::exception& error) {
    warn(error.what());
  }
}

std::unique_ptr<Monitors> start_monitors(JobContext& context) {
  if (!context.plan().settings.is_true("telemetry.enabled")) return nullptr;
  return std::make_unique<Monitors>(context);
}

}  // namespace mlbench
