#include <unistd.h>

#include <array>
#include <map>
#include <thread>

#include "harness/cli/commands.h"
#include "harness/cli/common_options.h"
#include "harness/cli/follow.h"
#include "support/error.h"

namespace mlbench::cli {
namespace {

struct LogsOptions : CommonOptions {
  std::string trial;
  bool job = false;
  bool follow = false;
};

/// Copies what is new in logs to stdout, naming each on stderr as it comes to it.
class LogPrinter {
 public:
  /// `name` stays the same when the file is renamed, as a superseded attempt's log is.
  void print_new(const std::string& name, const Path& path) {
    if (!fs::exists(path)) return;
    const File file = File::open_to_read(path);
    std::array<char, 65536> block{};
    off_t& printed = printed_[name];
    for (ssize_t size = 0;
         (size = pread(file.descriptor(), block.data(), block.size(), printed)) > 0;) {
      if (std::exchange(current_, name) != name) fmt::print(stderr, "==> {} <==\n", path.string());
      std::fwrite(block.data(), 1, size, stdout);
      std::fflush(stdout);
      printed += size;
    }
  }

  bool printed_nothing() const { return current_.empty(); }

 private:
  std::map<std::string, off_t> printed_;
  std::string current_;
};

void print_logs(const RunState& run, const LogsOptions& options, LogPrinter& printer) {
  // A job that never reached a trial says why in its own log.
  if (options.job || (run.over() && run.attempts.empty())) {
    for (const Job& job : run.jobs) {
      printer.print_new(run.directory.job_log(job.index), run.directory.job_log(job.index));
    }
    return;
  }
  for (const Attempt& attempt : run.attempts) {
    if (&attempt != run.newest_attempt(attempt.trial)) continue;
    if (!options.trial.empty() && parse_integer(options.trial) != attempt.trial) continue;
    printer.print_new(fmt::format("{}/{}.{}", run.directory.id(), attempt.trial, attempt.number),
                      run.directory.log_of(attempt));
  }
}

int logs_command(const LogsOptions& options) {
  std::vector<RunState> runs = options.selected_runs();
  const int64_t trial = options.trial.empty() ? 0 : parse_integer(options.trial).value_or(-1);
  if (const int trials = runs.front().plan.trials(); trial < 0 || trial >= trials) {
    throw InputError("--trial takes a number from 0 to {}, not '{}'", trials - 1, options.trial);
  }
  LogPrinter printer;
  for (Watcher watcher(runs);; std::this_thread::sleep_for(Seconds(0.2))) {
    const bool last_look = !options.follow || watcher.refresh();
    for (const RunState& run : runs) print_logs(run, options, printer);
    if (last_look) break;
  }
  if (printer.printed_nothing()) fmt::print(stderr, "Nothing has been logged.\n");
  return 0;
}

}  // namespace

void add_logs(CommandLine& mlbench) {
  CommandLine command =
      mlbench.add_subcommand("logs", "Print the logs of a run's trials",
                             {"mlbench logs latest -f", "mlbench logs latest --trial 2"});
  LogsOptions& options = bind_action(command, logs_command);
  add_run_argument(command, options);
  command.add_flag("-f,--follow", options.follow, "Keep printing until the run ends");
  command.add_option("--trial N", options.trial, "Only this trial, counted from 0");
  command.add_flag("--job", options.job, "The job's own log instead");
  add_results_option(command, options);
}

}  // namespace mlbench::cli
