#pragma once

#include <optional>

#include "mllog/timeline.h"
#include "results_db/rows.h"
#include "telemetry/summary.h"

namespace mlbench::analysis {

/// The attempt that counts for a trial. A figure that its log does not give is absent.
struct Trial {
  AttemptRow row;  ///< Without its telemetry.
  mllog::Timeline timeline;
  telemetry::Window timed{};  ///< From `run_start` to `run_stop`, or else the same as `whole`.
  telemetry::Window whole{};  ///< From its launch to its end.
  std::optional<double> energy_joules;

  int index() const { return row.trial; }
  bool succeeded() const;

  std::optional<double> seconds_to_train() const;
  std::optional<double> elapsed_seconds() const;
  /// These two add up to the time from `run_start` to `run_stop`, or to the last record.
  std::optional<double> training_seconds() const;
  std::optional<double> evaluation_seconds() const;
  std::optional<double> seconds_per_evaluation() const;
  /// Samples or epochs, by the timeline's unit.
  std::optional<double> progress() const;
  /// Progress for each second of training.
  std::optional<double> throughput() const;
  std::optional<double> metric(const std::string& name) const;
};

}  // namespace mlbench::analysis
