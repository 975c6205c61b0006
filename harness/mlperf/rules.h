#pragma once

#include <map>
#include <string>

#include "harness/config/search_path.h"
#include "harness/mlperf/ruleset.h"

namespace mlbench::mlperf {

struct ScoringRule {
  int runs = 0;     ///< How many a valid score needs.
  int dropped = 1;  ///< How many of the fastest, and as many of the slowest, do not count.
  /// By division: a run that takes this long to initialise is scored as a failed one.
  std::map<std::string, double> init_minutes;
  std::map<std::string, ValueRule> targets;  ///< By division, where the ruleset has one.
};

/// By benchmark, from rules/scoring.yaml and the default ruleset.
using ScoringRules = std::map<std::string, ScoringRule>;

ScoringRules load_scoring_rules(const SearchPath& search);

}  // namespace mlbench::mlperf
