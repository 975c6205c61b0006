#pragma once

#include <cstdint>
#include <string>

#include "harness/config/resolve.h"
#include "launchers/launcher.h"

namespace mlbench {

/// All that a run is to do. It is frozen at submission, and the job reads no other configuration.
struct Plan {
  std::string group;  ///< The id of the submission's first run, with "_group" if there are more.
  std::string benchmark;
  std::string system;
  std::string user;
  std::string version;  ///< Of the mlbench that made it.
  int64_t submitted_ms = 0;
  Strings tags;
  Settings settings;
  int position = 0;     ///< In its group.
  Strings swept;        ///< "KEY=VALUE" for each key that varies in the group.
  int max_running = 0;  ///< Of the group's jobs; 0 is no cap.
  /// For the job, in place of ours, if a `config_script` changed it. It is never stored.
  std::optional<Environment> environment;
  /// In a copy that is to start a step on only some of the job's nodes. It is never stored.
  Strings step_nodes;

  int trials() const { return static_cast<int>(settings.integer("trials").value()); }
  /// Consecutive, so that `--set seed=N` replays any one trial.
  int64_t seed(int trial) const { return settings.integer("seed").value() + trial; }
  /// Whether a trial is a step on each node or pair, and not one on all.
  bool is_split() const;
  /// 0 if a trial may take any time.
  int64_t trial_seconds() const;
  /// Of all the trials that have a limit, and the idle time between them.
  double longest_seconds() const;
  LaunchSettings launch_settings() const;

  /// A key's items as they are in one trial.
  Strings expanded(std::string_view key, const Path& run_directory, int trial) const;
  /// What a trial's environment has beyond the job's.
  Environment variables(const Path& run_directory, int trial) const;
  /// A command, such as `preflight`, as one trial runs it, on top of our own environment.
  Command command(std::string_view key, const Path& run_directory, int trial) const;
};

/// Our own programs are found beside us, wherever we are installed. Any other stays as it is.
std::string with_our_programs(const std::string& program);

/// The plan for a configuration, submitted by the caller now.
Plan make_plan(Configuration configuration, Strings tags);

}  // namespace mlbench
