#pragma once

// Which files of a folder are the logs of runs.

#include <string>
#include <vector>

#include "harness/mlperf/result_set.h"

namespace mlbench::mlperf {

/// Files of one folder, any of which may be a log.
struct LogFolder {
  Path path;
  std::vector<Path> files;
  /// The user chose the files, so their names do not decide which count.
  bool chosen = false;
  /// If known, all the logs form one set of this benchmark, whatever they say.
  std::string benchmark;
};

/// Whether the name is `result_*.txt`, with or without `.gz`.
bool has_official_name(const Path& file);

/// Each run once. Adds a warning for each log that is left out.
std::vector<LoggedRun> read_run_logs(const LogFolder& folder, Strings& warnings);

}  // namespace mlbench::mlperf
