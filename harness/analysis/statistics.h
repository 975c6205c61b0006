#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "support/statistics.h"

namespace mlbench::analysis {

/// A value stands out if it is further from its peers' median than both five robust standard
/// deviations and a share of that median. A z-score would not do: among 8 values none exceeds 2.65.
struct OutlierRule {
  enum class Side { kHigh, kLow };

  Side side = Side::kHigh;
  double floor = 0;
  /// Takes the place of `floor` with fewer than four peers, whose spread says little.
  double floor_among_few = 0;
};

struct Outlier {
  size_t index = 0;
  double usual = 0;   ///< The peers' median.
  double excess = 0;  ///< How far the value is from that, as a share of it; never negative.
};

std::vector<Outlier> find_outliers(const Values& values, const OutlierRule& rule);

struct Range {
  double low = 0;
  double high = 0;
};

/// The 95% confidence interval of mean(b) - mean(a), by Welch's t. A side with a single value is
/// taken to vary as the other does; two such sides give nothing.
std::optional<Range> interval_of_difference(const Values& a, const Values& b);

}  // namespace mlbench::analysis
