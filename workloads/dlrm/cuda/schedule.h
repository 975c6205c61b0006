#pragma once

#include <deque>

#include "workloads/common/cuda/runtime.h"
#include "workloads/dlrm/backend.h"

namespace mlbench::dlrm::gpu {

/// The streams over which a step is spread. Most matrix products leave some multiprocessors idle,
/// and the streams of lower urgency put those to work on what is bound by memory.
class Schedule {
 public:
  static constexpr int kMainUrgency = 3;
  static constexpr int kHighestUrgency = 5;

  /// With `timed`, every role is played by `main`, one thing after another, and phases are timed.
  Schedule(const cuda::Stream& main, bool timed) : main_(main), timed_(timed) {}

  /// The chain that everything waits for: lookup, forward pass, gradients of activations.
  const cuda::Stream& main() const { return main_; }
  const cuda::Stream& network() const { return pick(network_); }
  const cuda::Stream& bottom_mlp() const { return pick(bottom_mlp_); }
  const cuda::Stream& weight_gradients() const { return pick(weight_gradients_); }
  const cuda::Stream& tables() const { return pick(tables_); }
  const cuda::Stream& optimizer() const { return pick(optimizer_); }

  /// A step's work goes between these two, which fork the other streams from `main` and join them.
  void begin();
  void end() const;

  /// Puts the work since the last call, or since begin(), down to a phase.
  void count_as(double PhaseTimes::*phase);
  /// Of the last launch of a graph that was captured from this schedule.
  PhaseTimes times() const;

 private:
  struct Mark {
    double PhaseTimes::*phase;
    cuda::Event event{cuda::Event::Use::kTiming};
  };

  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): it is given only members.
  const cuda::Stream& pick(const cuda::Stream& stream) const { return timed_ ? main_ : stream; }
  std::vector<const cuda::Stream*> branches() const;

  const cuda::Stream& main_;
  bool timed_;
  cuda::Stream network_{kHighestUrgency};
  cuda::Stream bottom_mlp_{4};
  cuda::Stream weight_gradients_{2};
  cuda::Stream tables_{1};
  cuda::Stream optimizer_{0};
  std::deque<Mark> marks_;
};

}  // namespace mlbench::dlrm::gpu
