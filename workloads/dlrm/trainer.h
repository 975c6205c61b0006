#pragma once

#include <optional>

#include "mllog/writer.h"
#include "workloads/common/watchdog.h"
#include "workloads/dlrm/feed.h"
#include "workloads/dlrm/problem.h"

namespace mlbench::dlrm {

/// The training loop of both back ends, from `run_start` to `run_stop`.
class Trainer {
 public:
  Trainer(const Options& options, const Problem& problem, Backend& backend, const Ranks& ranks,
          const mllog::Writer& log, Watchdog& watchdog);

  /// Returns why the run failed, or nothing if it reached its target or had none. All ranks get the
  /// same answer.
  std::optional<std::string> run();

 private:
  void train_to_the_end();
  void train_until(int64_t last_step);
  /// Waits for the back end. Throws if training has diverged.
  double mean_loss(int64_t samples);
  double evaluate();
  void report_speed();
  void report_phases();
  mllog::Object position() const;

  const Options& options_;
  const Problem& problem_;
  Backend& backend_;
  const Ranks& ranks_;
  const mllog::Writer& log_;
  Watchdog& watchdog_;
  Batching batching_;
  Feed train_;
  std::optional<Feed> eval_;

  Batch batch_;  ///< The last one trained on.
  int64_t step_ = 0;
  int64_t samples_ = 0;
  double training_seconds_ = 0;
  double loss_ = 0;
  Stopwatch since_report_;
};

}  // namespace mlbench::dlrm
