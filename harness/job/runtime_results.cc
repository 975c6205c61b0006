#include "harness/job/runtime_results.h"

#include "support/error.h"
#include "support/process.h"

namespace mlbench {

void write_runtime_results(const RunDirectory& run) {
  try {
    const Captured report =
        capture({.argv = {program_folder() / "find_runtime", run.path()}}, Seconds(300));
    write_atomically(run.path() / "runtime_results.txt", report.output + report.errors);
  } catch (const Error& error) {
    warn(fmt::format("{} has no runtime_results.txt: {}", run.id(), error.what()));
  }
}

}  // namespace mlbench
