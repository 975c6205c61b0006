#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/analysis/hardware.h"
#include "harness/analysis/provenance.h"
#include "harness/analysis/trial.h"
#include "harness/checks/check.h"
#include "harness/mlperf/result_set.h"

namespace mlbench::analysis {

using checks::Better;

struct MetricKind {
  std::string unit;
  std::optional<Better> better;
};

/// All that reports and comparisons know of a run, or of a folder of logs.
struct Run {
  RunRow row;
  Path path;
  std::optional<RunState> state;  ///< Absent for a folder of logs.
  bool imported = false;          ///< It has only logs, and perhaps a description of its system.
  std::vector<JobRow> jobs;
  mlperf::ResultSet set;
  std::optional<double> target;  ///< Of the quality.
  std::vector<Trial> trials;     ///< Those that have begun, in order.
  std::map<std::string, MetricKind> metrics;
  std::string energy_scope;  ///< What the trials' energy covers; empty if none has one.
  Hardware hardware;
  Provenance provenance;

  int successes() const;
  bool in_progress() const;
  /// "samples" or "epochs"; empty if no trial logs its progress.
  std::string progress_unit() const;
};

/// `record` is what the database has of the run. This reads its logs and samples.
Run read_run(const RunState& state, RunRecord record, const mlperf::ScoringRules& rules);

/// For logs that are not in a run directory.
Run read_logs(mlperf::ResultSet set);

}  // namespace mlbench::analysis
