#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/mlperf/convergence.h"

namespace mlbench::mlperf {

/// Finds MLCommons' reference convergence points, which mlbench does not carry.
class ReferencePoints {
 public:
  /// With no folder, it asks `python3` for an installed `mlperf-logging` when first needed.
  explicit ReferencePoints(const Path& folder);

  /// None if no folder was named and none is installed. Throws InputError if the named folder lacks
  /// them, or their file is damaged.
  std::vector<ReferencePoint> read(const std::string& version, const std::string& benchmark,
                                   const ScoringRule& rule);

 private:
  Path named_;
  std::optional<Path> installed_;
};

}  // namespace mlbench::mlperf
