#pragma once

#include <memory>
#include <string>
#include <vector>

#include "harness/job/run_state.h"
#include "support/command_line.h"

namespace mlbench::cli {

/// What most commands take. Their own options derive from it.
struct CommonOptions {
  std::string results;
  bool json = false;
  std::string run = "latest";

  /// It is if it has a slash, or names a run directory here and none in the results.
  bool run_is_a_path() const;
  /// `--results`, else $MLBENCH_RESULTS, else ./results; for a RUN given as a path, its parent.
  Path results_folder() const;
  /// The runs that RUN names, as they are now.
  std::vector<RunState> selected_runs() const;
};

void add_results_option(CommandLine& command, CommonOptions& options);
void add_json_option(CommandLine& command, CommonOptions& options);
void add_run_argument(CommandLine& command, CommonOptions& options);
/// All three.
void add_run_options(CommandLine& command, CommonOptions& options);

/// Sets a command's action, and returns the options that it will be given.
template <typename Options>
Options& bind_action(CommandLine& command, int (*action)(const Options&)) {
  const auto options = std::make_shared<Options>();
  command.set_action([options, action] { return action(*options); });
  return *options;
}

/// Prints the details of runs, as `status` does, or the summary of a group that has checks.
void print_status(const CommonOptions& options, const std::vector<RunState>& runs);

/// 0 if every run succeeded or was skipped, else 1.
int exit_code_of(const std::vector<RunState>& runs);

}  // namespace mlbench::cli
