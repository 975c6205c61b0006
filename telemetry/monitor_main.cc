// mlbench-monitor: samples one node for the length of a job.
//
// It prints a line once it has its first sample, and ends when its standard input closes. srun
// passes both on, so one pipe stops every node's monitor cleanly, also when the job runner dies.

#include <poll.h>
#include <unistd.h>

#include <cmath>

#include "support/clock.h"
#include "support/command_line.h"
#include "support/error.h"
#include "support/process.h"
#include "support/stop_signal.h"
#include "telemetry/metrics_endpoint.h"
#include "telemetry/sample_file.h"

namespace mlbench::telemetry {
namespace {

using Sources = std::vector<std::unique_ptr<Source>>;

struct Options {
  std::string folder;
  std::string run;
  double interval = 1;
  bool serve = false;
  std::string address = "127.0.0.1";
  int port = 0;
};

SampleHeader describe(const Sources& sources, const Options& options) {
  SampleHeader header{.node = node_name(),
                      .interval_seconds = options.interval,
                      .clock_offset_ms = clock_offset_ms(options.folder),
                      .facts = {{"host", host_name()}}};
  for (const auto& source : sources) {
    for (Series& series : source->series()) header.series.push_back(std::move(series));
    header.facts.merge(source->facts());
  }
  return header;
}

Sample take_sample(const Sources& sources) {
  Sample sample{.time_ms = now_ms()};
  for (const auto& source : sources) {
    for (const Reading& reading : source->sample()) sample.readings.push_back(reading);
  }
  return sample;
}

/// Returns false, early, when it is time to stop.
bool pause_while_wanted(double seconds) {
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
  char ignored = 0;
  const bool closed = poll(&input, 1, static_cast<int>(seconds * 1000) + 1) > 0 &&
                      read(STDIN_FILENO, &ignored, 1) <= 0;
  return !closed && stop_signal() == 0;
}

int monitor(const Options& options) {
  if (options.interval <= 0) throw InputError("--interval must be above zero");
  catch_stop_signals();
  Sources sources;
  sources.push_back(make_cpu_source());
  sources.push_back(make_memory_source());
  sources.push_back(make_gpu_source());
  const SampleHeader header = describe(sources, options);
  const SampleWriter writer(Path(options.folder) / (header.node + ".csv"), header);

  std::optional<MetricsEndpoint> endpoint;
  try {
    if (options.serve) endpoint.emplace(options.address, options.port, options.run, header);
  } catch (const Error& error) {
    warn(fmt::format("{} serves no metrics: {}", header.node, error.what()));
  }
  const auto record = [&] {
    const Sample sample = take_sample(sources);
    writer.append(sample);
    if (endpoint) endpoint->publish(sample);
  };

  const Stopwatch running;
  record();
  fmt::print("monitoring {}{}\n", header.node, endpoint ? " at " + endpoint->url() : "");
  std::fflush(stdout);
  for (bool wanted = true; wanted; record()) {
    wanted = pause_while_wanted(options.interval - std::fmod(running.seconds(), options.interval));
  }
  return 0;
}

int run(const Strings& arguments) {
  Options options;
  CommandLine line("mlbench-monitor", "Samples this node's hardware until standard input closes.");
  line.set_examples({"sleep 60 | mlbench-monitor --folder . --serve true --port 9400"});
  line.add_option("--folder DIR", options.folder, "Where to append to <node>.csv");
  line.add_option("--run ID", options.run, "The run label of the metrics");
  line.add_option("--interval SECONDS", options.interval, "Time between samples");
  line.add_option("--serve BOOLEAN", options.serve, "Serve /metrics for Prometheus");
  line.add_option("--address ADDRESS", options.address, "Where to listen");
  line.add_option("--port PORT", options.port, "0 takes a free one");
  line.require("--folder");
  line.set_action([&] { return monitor(options); });
  return line.run(arguments);
}

}  // namespace
}  // namespace mlbench::telemetry

int main(int argc, char** argv) {
  return mlbench::report_errors("mlbench-monitor", [&] {
    return mlbench::telemetry::run({argv + 1, argv + argc});
  });
}
