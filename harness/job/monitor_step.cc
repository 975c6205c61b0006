#include "harness/job/monitor_step.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "support/error.h"
#include "support/stop_signal.h"

namespace mlbench {

MonitorStep::MonitorStep(const Plan& plan, const Launcher& launcher, const RunDirectory& run,
                         int job) {
  const Settings& settings = plan.settings;
  if (!settings.is_true("telemetry.enabled")) return;
  const Strings monitor = {program_folder() / "mlbench-monitor",
                           "--folder=" + run.telemetry_folder(job).string(),
                           "--run=" + run.id(),
                           "--interval=" + settings.text("telemetry.interval"),
                           "--serve=" + settings.text("telemetry.prometheus.enabled"),
                           "--address=" + settings.text("telemetry.prometheus.address"),
                           "--port=" + settings.text("telemetry.prometheus.port")};
  const LaunchSettings launch = plan.launch_settings();
  try {
    fs::create_directories(run.telemetry_folder(job));
    process_.emplace(Command{.argv = launcher.step_command(launch, Spread::kOncePerNode, monitor),
                             .input = &input_.read_end,
                             .output = &output_.write_end});
    output_.write_end = File();
    await_first_samples(launch.nodes);
  } catch (const std::exception& error) {
    warn(fmt::format("telemetry may be missing: {}", error.what()));
  }
}

MonitorStep::~MonitorStep() {
  input_.write_end = File();
  if (process_ && !process_->wait_for(Seconds(10))) process_->terminate(Seconds(2));
}

void MonitorStep::await_first_samples(int nodes) const {
  constexpr Seconds kPatience(30);
  pollfd output{.fd = output_.read_end.descriptor(), .events = POLLIN};
  std::array<char, 4096> text{};
  for (const Stopwatch waited; nodes > 0 && stop_signal() == 0;) {
    if (waited.elapsed() > kPatience) throw Error("{} did not report", count_of(nodes, "monitor"));
    if (poll(&output, 1, 100) <= 0) continue;
    const ssize_t size = read(output.fd, text.data(), text.size());
    if (size <= 0) throw Error("the monitors ended early");
    std::fwrite(text.data(), 1, size, stdout);
    nodes -= static_cast<int>(std::count(text.begin(), text.begin() + size, '\n'));
  }
  std::fflush(stdout);
}

}  // namespace mlbench
