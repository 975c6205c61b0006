#pragma once

#include <optional>

#include "mllog/writer.h"
#include "workloads/common/watchdog.h"
#include "workloads/dlrm/feed.h"
#include "workloads/dlrm/problem.h"
#include "workloads/dlrm/tier_meter.h"

namespace mlbench::dlrm {

/// The training loop of both back ends, from `run_start` to `run_stop`.
class Trainer {
 public:
  Trainer(const Options& options, const Problem& problem, Backend& backend, const Ranks& ranks,
          const mllog::Writer& log, Watchdog& watchdog);

  /// Returns why the run failed, or nothing if it reached its target or had none. All ranks get the
  /// same answer. `gpu_uuid` is this rank's, for the log.
  std::optional<std::string> run(const std::string& gpu_uuid);

 private:
  /// Sums over the training steps from `measure_from_step` on.
  struct Measured {
    int64_t steps = 0;
    int64_t samples = 0;
    double seconds = 0;
    double seconds_waited = 0;

    double per_step_ms(double total) const { return total / steps * 1e3; }
  };

  void train_to_the_end();
  void train_until(int64_t last_step);
  void train_stretch(int64_t end);
  /// Waits for the back end. Throws if training has diverged.
  double mean_loss(int64_t samples);
  double evaluate();
  void report_speed();
  PhaseTimes time_phases();
  void report_phases(const PhaseTimes& times);
  void report_ranks(const PhaseTimes& times, const std::string& gpu_uuid);
  mllog::Object position() const;

  const Options& options_;
  const Problem& problem_;
  Backend& backend_;
  const Ranks& ranks_;
  const mllog::Writer& log_;
  Watchdog& watchdog_;
  Batching batching_;
  RateSchedule schedule_;
  TierMeter tiers_;
  Feed train_;
  std::optional<Feed> eval_;

  Batch batch_;  ///< The last one trained on.
  int64_t step_ = 0;
  int64_t samples_ = 0;
  Measured measured_;
  double loss_ = 0;
  Stopwatch since_report_;
};

}  // namespace mlbench::dlrm
