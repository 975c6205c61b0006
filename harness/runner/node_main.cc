// mlbench-node: what the job runner has each node do.
//
//   now      LABEL LOGS SECONDS PROGRAM...   runs a hook, logging to LOGS/<node>.log
//   finally  LABEL LOGS SECONDS PROGRAM...   the same, once stdin closes or SIGTERM comes
//   stage    FOLDER [SOURCE TARGET]...       brings copies in FOLDER up to date
//   affinity                                 prints "<node> <rank> <CPUs>"
//   survey   GPUS [PROGRAM...]               names the processors, then runs the program

#include <unistd.h>

#include "harness/runner/processors.h"
#include "harness/runner/staged_copy.h"
#include "support/error.h"
#include "support/kernel_files.h"
#include "support/process.h"
#include "support/stop_signal.h"
#include "support/units.h"

namespace mlbench {
namespace {

void await_end_of_job() {
  catch_stop_signals();
  fmt::print("the last hook waits on {}\n", node_name());
  std::fflush(stdout);
  while (sleep_while_input_is_open(Seconds(3600))) continue;
}

void run_hook(const std::string& label, const Path& logs, Seconds timeout, const Strings& argv) {
  const Path path = logs / (node_name() + ".log");
  const File log = File::open_to_append(path);
  // A full disk must not keep a hook from, say, unlocking the clocks.
  const auto note = [&](std::string_view news) {
    const std::string line = fmt::format("{} {}: {}\n", format_time(now_ms()), label, news);
    [[maybe_unused]] const auto size = write(log.descriptor(), line.data(), line.size());
  };
  note(shell_join(argv));
  std::optional<ExitStatus> exit;
  std::string outcome;
  try {
    exit = Process({.argv = argv, .output = &log, .errors = &log}).wait_for(timeout);
    outcome = exit ? exit->describe() : "it ran past hooks.timeout";
  } catch (const InputError& error) {
    outcome = error.what();
  }
  note(outcome);
  if (exit && exit->ok()) return;
  throw Error("{} failed on {} ({}); see {}", label, node_name(), outcome, path.string());
}

void stage(const Path& folder, const Strings& paths) {
  std::vector<StagedCopy> copies;
  for (size_t i = 0; i + 1 < paths.size(); i += 2) copies.push_back({paths[i], paths[i + 1]});
  try {
    const Stopwatch copying;
    const uintmax_t bytes = update_copies(folder, copies);
    fmt::print("{} copied {} in {}\n", node_name(), format_bytes(bytes),
               format_duration(copying.seconds()));
  } catch (const std::exception& error) {
    throw Error("staging failed on {}: {}", node_name(), error.what());
  }
}

void print_affinity() {
  const std::string status = read_file("/proc/self/status");
  const std::string_view cpus = field_in(status, "Cpus_allowed_list");
  if (cpus.empty()) return;
  fmt::print("{} {} {}\n", node_name(), environment_variable("SLURM_PROCID").value_or("0"), cpus);
}

/// GPUs that the job was not given are none of its business.
void survey(bool has_gpus, const Strings& argv) {
  fmt::print("mlbench-survey\t{}\tprocessors\t{}\t{}\n", node_name(), cpu_name(),
             has_gpus ? accelerator_name() : "none");
  std::fflush(stdout);
  if (!argv.empty()) Process({.argv = argv}).wait_for(Seconds(1e9));
}

int run(const Strings& words) {
  const std::string verb = words.empty() ? "" : words[0];
  if ((verb == "now" || verb == "finally") && words.size() > 4 && parse_number(words[3])) {
    if (verb == "finally") await_end_of_job();
    run_hook(words[1], words[2], Seconds(*parse_number(words[3])),
             {words.begin() + 4, words.end()});
  } else if (verb == "stage" && words.size() % 2 == 0) {
    stage(words[1], {words.begin() + 2, words.end()});
  } else if (verb == "affinity") {
    print_affinity();
  } else if (verb == "survey" && words.size() > 1) {
    survey(words[1] != "0", {words.begin() + 2, words.end()});
  } else {
    throw InputError("this program is for mlbench's jobs to run");
  }
  return 0;
}

}  // namespace
}  // namespace mlbench

int main(int argc, char** argv) {
  return mlbench::report_errors("mlbench-node", [&] {
    return mlbench::run({argv + 1, argv + argc});
  });
}
