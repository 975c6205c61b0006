#pragma once

// What the database holds about a run. Times are in ms since the Unix epoch.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "support/text.h"

namespace mlbench {

struct RunRow {
  std::string id;
  std::string group;
  std::string benchmark;
  std::string system;
  std::string preset;
  std::string user;
  std::string launcher;
  int nodes = 0;
  int ranks = 0;
  int gpus = 0;
  std::string state;
  std::string reason;
  int64_t submitted_ms = 0;
  int trials_planned = 0;
  int trials_succeeded = 0;
  std::optional<double> mean_minutes;  ///< Of the trials that converged.
  Strings caveats;
  Strings tags;
  /// Tells whether the directory has changed since. Absent while the run may still change.
  std::optional<int64_t> stamp;
  int position = 0;   ///< In its group.
  std::string swept;  ///< The values that set it apart there.
};

struct JobRow {
  int job = 0;
  std::string cluster;
  std::string launcher_id;
  std::string nodes;
  int64_t submitted_ms = 0;
  std::optional<int64_t> started_ms;
  std::optional<int64_t> finished_ms;
  std::optional<int64_t> released_ms;  ///< For a job that was never held, when it was submitted.
};

struct TelemetryRow {
  std::string node;
  std::string device;
  std::string name;
  int64_t samples = 0;
  std::optional<double> minimum;
  std::optional<double> mean;
  std::optional<double> maximum;
  std::optional<double> increase;
};

struct AttemptRow {
  int trial = 0;
  int attempt = 0;
  int job = 0;
  int64_t seed = 0;
  std::string state;
  std::string reason;
  std::optional<int> exit_code;
  std::string nodes;
  std::string log;  ///< Relative to the run directory.
  int64_t started_ms = 0;
  std::optional<int64_t> finished_ms;
  std::optional<double> minutes;  ///< Time to train, by the log.
  std::optional<double> quality;
  std::optional<double> progress;
  std::map<std::string, std::optional<double>> metrics;  ///< Absent for NaN.
  std::vector<TelemetryRow> telemetry;
};

struct ProvenanceRow {
  std::string node;  ///< Empty for what holds for the whole run.
  std::string name;
  std::string value;
};

struct RunRecord {
  RunRow run;
  std::string plan;  ///< The text of plan.json.
  std::vector<JobRow> jobs;
  std::vector<AttemptRow> attempts;  ///< By trial, then attempt.
  std::vector<ProvenanceRow> provenance;
};

}  // namespace mlbench
