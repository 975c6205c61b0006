#include <unistd.h>

#include "harness/cli/commands.h"
#include "harness/cli/log_targets.h"
#include "harness/cli/sibling.h"
#include "harness/metrics/backfill.h"
#include "harness/metrics/result_metrics.h"
#include "support/error.h"

namespace mlbench::cli {
namespace {

struct ServeOptions : CommonOptions {
  std::string address = "127.0.0.1";
  int port = 9877;
  int runs = 1000;
  bool once = false;
  Strings backfill;
  double step = 0;
};

File standard_output() { return File(dup(STDOUT_FILENO), "standard output"); }

void backfill(const ServeOptions& options) {
  std::map<std::string, RunState> by_id;
  for (const std::string& target : options.backfill) {
    for (const RunState& run : runs_named(target, options)) {
      if (!run.over()) throw InputError("{} has not ended yet", run.directory.id());
      by_id.emplace(run.directory.id(), run);
    }
  }
  std::vector<RunState> runs;
  runs.reserve(by_id.size());
  for (auto& [id, run] : by_id) runs.push_back(std::move(run));
  metrics::write_backfill(runs, options.step, standard_output());
}

int serve(const ServeOptions& options) {
  if (options.port < 0 || options.port > 65535) throw InputError("--port takes 0 to 65535");
  if (options.runs < 1) throw InputError("--runs must be at least 1");
  if (!(options.step >= 0)) throw InputError("--step must not be negative");
  if (options.address.empty()) throw InputError("--address needs an address");
  if (options.once && !options.backfill.empty()) throw InputError("give --once or --backfill");
  if (!fs::is_directory(options.results_folder())) {
    warn(fmt::format("{} is no folder, so there are no results yet",
                     options.results_folder().string()));
  }
  if (!options.backfill.empty()) {
    backfill(options);
  } else if (options.once) {
    metrics::ResultMetrics results(options.results_folder(), options.runs);
    standard_output().write(telemetry::exposition_text(results.collect()));
  } else {
    become("mlbench-exporter",
           {"--results=" + options.results_folder().string(), "--address=" + options.address,
            fmt::format("--port={}", options.port), fmt::format("--runs={}", options.runs)});
  }
  return 0;
}

}  // namespace

void add_serve(CommandLine& mlbench) {
  CommandLine command = mlbench.add_subcommand(
      "serve", "Give Prometheus the results of runs that have ended",
      {"mlbench serve --port 9877", "mlbench serve --backfill latest > run.om"});
  ServeOptions& options = bind_action(command, serve);
  command.add_option("--address ADDRESS", options.address, "Where to listen");
  command.add_option("--port PORT", options.port, "0 takes a free one");
  command.add_option("--runs N", options.runs, "How many of the newest runs to give");
  command.add_flag("--once", options.once, "Print the metrics instead of serving them");
  command.add_option("--backfill RUN", options.backfill,
                     "Print this run's whole history as OpenMetrics, for promtool");
  command.add_option("--step SECONDS", options.step, "Backfill one sample in this time; 0 is all");
  add_results_option(command, options);
}

}  // namespace mlbench::cli
