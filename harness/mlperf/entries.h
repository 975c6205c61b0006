#pragma once

#include <string>
#include <vector>

#include "harness/job/run_state.h"
#include "harness/mlperf/set_check.h"
#include "harness/mlperf/submission_keys.h"

namespace mlbench::mlperf {

/// One benchmark on one system, checked and ready to be written.
struct Entry {
  std::string submitter;
  std::string system;
  std::string division;
  std::string ruleset;
  std::string description;  ///< The text of the system's JSON file.
  size_t runs_pooled = 0;
  ResultSet set;      ///< The runs that were picked, with the factor that their convergence gives.
  Settings settings;  ///< Of the first run.
  Strings warnings;
  bool writes_power_logs = false;  ///< From its runs' measurements.
};

/// Pools the runs by system and benchmark, and picks from each pool. Throws InputError for whatever
/// would not make a valid submission.
std::vector<Entry> prepare_entries(const std::vector<RunState>& runs, const SubmissionKeys& keys,
                                   ReferencePoints& reference);

}  // namespace mlbench::mlperf
