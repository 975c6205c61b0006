#pragma once

#include <cstdint>
#include <string>

#include "harness/config/resolve.h"
#include "launchers/launcher.h"

namespace mlbench {

/// All that a run is to do. It is frozen at submission, and the job reads no other configuration.
struct Plan {
  std::string group;  ///< The id of the submission's first run.
  std::string benchmark;
  std::string system;
  std::string user;
  std::string version;  ///< Of the mlbench that made it.
  int64_t submitted_ms = 0;
  Strings tags;
  Settings settings;

  int trials() const { return static_cast<int>(settings.integer("trials").value()); }
  /// Consecutive, so that `--set seed=N` replays any one trial.
  int64_t seed(int trial) const { return settings.integer("seed").value() + trial; }
  /// 0 if a trial may take any time.
  int64_t trial_seconds() const;
  LaunchSettings launch_settings() const;

  /// The `command` or `preflight` as one trial runs it, on top of our own environment.
  Command command(std::string_view key, const Path& run_directory, int trial) const;
};

/// The plan for a configuration, submitted by the caller now.
Plan make_plan(Configuration configuration, Strings tags);

}  // namespace mlbench
