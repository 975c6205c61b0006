#pragma once

#include <vector>

#include "harness/mlperf/compliance.h"
#include "harness/mlperf/reference_points.h"

namespace mlbench::mlperf {

struct SetCheck {
  Path path;
  std::string benchmark;
  std::string division;
  std::string ruleset;
  std::vector<LogCheck> logs;
  std::vector<Problem> problems;  ///< Of the set as a whole. It passes if there are none.
  Strings warnings;
  Convergence convergence;

  bool passed() const { return problems.empty(); }
};

/// Each log, and unless the set's path is that of one log: the number of runs, their seeds and
/// convergence.
SetCheck check_set(const ResultSet& set, const Ruleset& ruleset, ReferencePoints& reference);

/// For each log that shares a seed with an earlier one, a sentence that names both.
Strings repeated_seeds(const std::vector<LogCheck>& logs);

}  // namespace mlbench::mlperf
