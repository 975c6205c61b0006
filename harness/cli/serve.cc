#include <unistd.h>

#include "harness/cli/commands.h"
#include "harness/cli/log_targets.h"
#include "harness/metrics/backfill.h"
#include "harness/metrics/result_metrics.h"
#include "harness/metrics/trial_relay.h"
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

struct RelayOptions {
  std::string directory;
  int job = 0;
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

[[noreturn]] void become_exporter(const ServeOptions& options) {
  const Path program = program_folder() / "mlbench-exporter";
  const auto option = [](const char* name, const auto& value) {
    return fmt::format("--{}={}", name, value);
  };
  execl(program.c_str(), program.c_str(),
        option("results", options.results_folder().string()).c_str(),
        option("address", options.address).c_str(), option("port", options.port).c_str(),
        option("runs", options.runs).c_str(), nullptr);
  throw Error("cannot run {}: {}", program.string(), errno_text());
}

int serve(const ServeOptions& options) {
  if (options.port < 0 || options.port > 65535) throw InputError("--port takes 0 to 65535");
  if (options.runs < 1) throw InputError("--runs must be at least 1");
  if (!(options.step >= 0)) throw InputError("--step must not be negative");
  if (options.address.empty()) throw InputError("--address needs an address");
  if (options.once && !options.backfill.empty()) throw InputError("give --once or --backfill");
  if (!options.backfill.empty()) {
    backfill(options);
  } else if (options.once) {
    metrics::ResultMetrics results(options.results_folder(), options.runs);
    standard_output().write(telemetry::exposition_text(results.collect()));
  } else {
    become_exporter(options);
  }
  return 0;
}

int relay(const RelayOptions& options) {
  metrics::relay_trials(RunDirectory(options.directory), options.job);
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

  CommandLine relaying =
      mlbench.add_subcommand("relay-trials", "Tell a job's monitors of its trials", {});
  relaying.hide();
  RelayOptions& relayed = bind_action(relaying, relay);
  relaying.add_option("DIRECTORY", relayed.directory, "The run directory");
  relaying.add_option("JOB", relayed.job, "The job's index in the run");
  relaying.require("DIRECTORY");
}

}  // namespace mlbench::cli
