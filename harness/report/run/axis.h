#pragma once

#include <string>
#include <vector>

#include "harness/analysis/statistics.h"

namespace mlbench::report {

struct Axis {
  struct Tick {
    double value = 0;
    std::string label;
  };

  analysis::Range range;
  std::vector<Tick> ticks;
  std::string unit;  ///< Of a time axis.

  /// 0 at the low end and 1 at the high one.
  double share(double value) const { return (value - range.low) / (range.high - range.low); }
};

/// Covers the range with about that many steps, and ends on round values.
Axis value_axis(analysis::Range range, int steps);

/// From 0 to exactly `seconds`, labelled in the unit that suits.
Axis time_axis(double seconds, int steps);

}  // namespace mlbench::report
