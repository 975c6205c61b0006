#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/mlperf/rules.h"
#include "mllog/summary.h"

namespace mlbench::mlperf {

struct LoggedRun {
  Path file;
  mllog::Summary log;

  std::optional<double> minutes() const;
};

/// The runs of one benchmark on one system, which are scored together.
struct ResultSet {
  Path path;
  std::string benchmark;
  std::optional<ScoringRule> rule;
  std::vector<LoggedRun> runs;

  int converged() const;
  /// Of the runs that converged.
  std::optional<double> mean_minutes() const;
  /// The olympic mean, in which a failed run is the slowest. Absent with too few runs, or with more
  /// failures than are dropped.
  std::optional<double> score_minutes() const;
  Strings caveats() const;
};

/// One log, or the `result_<i>.txt` files of a folder.
ResultSet read_result_set(const Path& path, const ScoringRules& rules);

}  // namespace mlbench::mlperf
