// mlbench-monitor: samples one node for the length of a job.
//
// It prints a line once it has its first sample, and ends when its standard input closes. srun
// passes both on, so one pipe stops every node's monitor cleanly, also when the job runner dies.

#include <unistd.h>

#include <cmath>

#include "support/command_line.h"
#include "support/error.h"
#include "support/process.h"
#include "support/stop_signal.h"
#include "telemetry/publisher.h"
#include "telemetry/sampler.h"

namespace mlbench::telemetry {
namespace {

struct Options {
  std::string folder;
  double interval = 1;
  std::string kinds = join(SourceSettings().kinds, ",");
  int gpus = -1;
  SourceSettings sources;
  PublishSettings publish;
};

SourceSettings source_settings(const Options& options) {
  SourceSettings settings = options.sources;
  settings.kinds.clear();
  for (const std::string_view kind : split(options.kinds, ',')) {
    if (!kind.empty()) settings.kinds.emplace_back(kind);
  }
  if (options.gpus >= 0) settings.gpus = options.gpus;
  return settings;
}

int monitor(const Options& options) {
  if (!(options.interval > 0)) throw InputError("--interval must be above zero");
  catch_stop_signals();
  const Node node = open_node(source_settings(options));
  Sampler sampler(node.sources);
  const SampleHeader header{node_name(), options.interval, clock_offset_ms(options.folder),
                            sampler.series(), node.facts};
  const SampleWriter writer(Path(options.folder) / (header.node + ".csv"), header);
  Publisher publisher(options.publish, header, options.folder);
  const auto record = [&](const std::vector<Sample>& samples) {
    for (const Sample& sample : samples) writer.append(sample);
    for (const Sample& sample : samples) publisher.publish(sample);
  };

  const Stopwatch running;
  const auto until_next = [&] {
    return Seconds(options.interval - std::fmod(running.seconds(), options.interval));
  };
  record({sampler.sample()});
  const std::string url = publisher.url();
  fmt::print("monitoring {}{}\n", header.node, url.empty() ? "" : " at " + url);
  std::fflush(stdout);
  for (Seconds pause = until_next(); sleep_while_input_is_open(pause);) {
    const Seconds period = until_next();
    const Stopwatch sampling;
    sampler.ask();
    record(sampler.take(period));
    pause = period - sampling.elapsed();
  }
  // Slow sources finish first, so that they too have a reading after the last trial.
  record(sampler.take());
  record({sampler.sample()});
  return 0;
}

int run(const Strings& arguments) {
  Options options;
  CommandLine line("mlbench-monitor", "Samples this node's hardware until standard input closes.");
  line.set_examples({"sleep 60 | mlbench-monitor --folder . --serve true --port 9400"});
  line.add_option("--folder DIR", options.folder, "Where to append to <node>.csv");
  line.add_option("--interval SECONDS", options.interval, "Time between samples");
  line.add_option("--sources NAMES", options.kinds, "Some of " + join(source_kinds(), ","));
  line.add_option("--gpus N", options.gpus, "Sample only the first N visible GPUs; -1 is all");
  line.add_option("--power-command LINE", options.sources.power_command, "Prints the node's watts");
  line.add_option("--energy-command LINE", options.sources.energy_command,
                  "Prints its count of joules");
  line.add_option("--run ID", options.publish.run, "The run label of the metrics");
  line.add_option("--serve BOOLEAN", options.publish.serve, "Serve /metrics for Prometheus");
  line.add_option("--address ADDRESS", options.publish.address, "Where to listen");
  line.add_option("--port PORT", options.publish.port, "0 takes a free one");
  line.add_option("--discovery PREFIX", options.publish.discovery_prefix,
                  "Name the endpoint in PREFIX<node>.json");
  line.add_option("--pushgateway URL", options.publish.pushgateway, "Push the metrics there");
  line.require("--folder");
  line.set_action([&] { return monitor(options); });
  return line.run(arguments);
}

}  // namespace
}  // namespace mlbench::telemetry

int main(int argc, char** argv) {
  const int code = mlbench::report_errors("mlbench-monitor", [&] {
    return mlbench::telemetry::run({argv + 1, argv + argc});
  });
  // A library's exit handlers could wait for a thread that hangs in it.
  std::fflush(nullptr);
  _exit(code);
}
