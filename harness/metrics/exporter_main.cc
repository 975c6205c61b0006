// mlbench-exporter: what `mlbench serve` becomes, so that mlbench itself needs no HTTP server.

#include <mutex>

#include "harness/metrics/result_metrics.h"
#include "support/command_line.h"
#include "support/error.h"
#include "support/stop_signal.h"
#include "telemetry/metrics_endpoint.h"

namespace mlbench::metrics {
namespace {

struct Options {
  std::string results;
  std::string address = "127.0.0.1";
  int port = 0;
  int runs = 0;
};

int serve(const Options& options) {
  if (!fs::exists(options.results)) warn(options.results + " does not exist yet");
  ResultMetrics results(options.results, options.runs);
  // The first look is the slow one, and a folder that cannot be read is best refused now.
  results.collect();
  std::mutex mutex;
  const auto collect = [&] {
    const std::lock_guard lock(mutex);
    std::vector<telemetry::Metric> metrics;
    bool readable = true;
    try {
      metrics = results.collect();
    } catch (const std::exception& error) {
      warn(error.what());
      readable = false;
    }
    metrics.push_back(
        {"mlbench_results_readable", "1 if the results could be read", {}, readable ? 1.0 : 0.0});
    return metrics;
  };
  catch_stop_signals();
  const telemetry::MetricsEndpoint endpoint(options.address, options.port, collect);
  fmt::print(stderr, "serving {} at {}\n", options.results, endpoint.url());
  while (sleep_unless_stopped(Seconds(3600))) {
  }
  return 0;
}

int run(const Strings& arguments) {
  Options options;
  CommandLine line("mlbench-exporter", "Serves results for Prometheus. Use `mlbench serve`.");
  line.add_option("--results DIR", options.results, "The results folder");
  line.add_option("--address ADDRESS", options.address, "Where to listen");
  line.add_option("--port PORT", options.port, "0 takes a free one");
  line.add_option("--runs N", options.runs, "How many of the newest");
  line.require("--results");
  line.require("--runs");
  line.set_action([&] { return serve(options); });
  return line.run(arguments);
}

}  // namespace
}  // namespace mlbench::metrics

int main(int argc, char** argv) {
  return mlbench::report_errors("mlbench", [&] {
    return mlbench::metrics::run({argv + 1, argv + argc});
  });
}
