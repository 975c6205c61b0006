#pragma once

#include <algorithm>
#include <cstdint>

namespace mlbench::dlrm {

/// A learning rate that rises linearly from zero, holds, and falls quadratically to zero.
struct RateSchedule {
  double base = 0;
  int64_t warmup_steps = 0;
  int64_t decay_start_step = 0;
  int64_t decay_steps = 0;  ///< 0: it never falls.

  /// Steps count from 0.
  float at(int64_t step) const {
    if (step < warmup_steps) return static_cast<float>(base * step / warmup_steps);
    if (decay_steps == 0 || step < decay_start_step) return static_cast<float>(base);
    const double left =
        std::max(1 - static_cast<double>(step - decay_start_step) / decay_steps, 0.0);
    return static_cast<float>(base * left * left);
  }
};

}  // namespace mlbench::dlrm
