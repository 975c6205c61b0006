#pragma once

#include <array>

#include "workloads/dlrm/data/criteo.h"

namespace mlbench::dlrm {

inline constexpr size_t kIdDigits = 8;

/// A line as the click logs have it, in which a missing value is 0.
struct UsualLine {
  int32_t label = 0;
  std::array<int32_t, kDenseFeatures> counts{};
  std::array<uint32_t, kIdColumns> ids{};
};

/// parse_usual_line() may look at this many bytes, wherever the line ends.
inline constexpr size_t kUsualLineReach = 512;

/// The fast path of parsing. Returns the next line, or null if this one is in any way unusual.
const char* parse_usual_line(const char* text, char separator, UsualLine& line);

}  // namespace mlbench::dlrm
