#pragma once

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

/// A set for each benchmark that the folder has logs of, with its scaling factor and power.
std::vector<ResultSet> read_log_folder(const LogFolder& folder, const ScoringRules& rules);

}  // namespace mlbench::mlperf
