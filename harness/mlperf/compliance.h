#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "harness/mlperf/result_set.h"
#include "harness/mlperf/ruleset.h"

namespace mlbench::mlperf {

struct Problem {
  std::string key;  ///< The log's key, or a word such as "record" or "runs".
  std::string message;
};

/// One log against a ruleset, and what the checks of its set need from it.
struct LogCheck {
  Path file;
  std::vector<Problem> problems;  ///< The first for each key.
  Strings warnings;

  std::set<std::string> seeds;
  std::string seed_problem;  ///< Why the official seed check would fail on this log alone.
  std::map<std::string, mllog::Value> hyperparameters;  ///< Batch size and `opt_*`.
  std::optional<double> progress;  ///< At the last evaluation before a successful `run_stop`.

  bool passed() const { return problems.empty(); }
};

LogCheck check_log(const LoggedRun& run, const Ruleset& ruleset);

}  // namespace mlbench::mlperf
