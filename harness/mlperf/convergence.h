#pragma once

// MLPerf's check that a set does not converge in fewer samples than the reference can.

#include <optional>
#include <string>
#include <vector>

#include "harness/mlperf/rules.h"

namespace mlbench::mlperf {

/// The reference's runs at one batch size.
struct ReferencePoint {
  double batch_size = 0;
  std::vector<double> progress;  ///< Epochs or samples to converge.
};

struct Convergence {
  enum class Outcome { kPassed, kFailed, kSkipped };

  Outcome outcome = Outcome::kSkipped;
  std::string detail;
  std::optional<double> mean;  ///< The set's olympic mean of progress.
  std::optional<double> reference_mean;
  std::optional<double> minimum;
  std::optional<double> factor;  ///< For the score of a set that passed.
};

/// `progress` has an entry for each run, and infinity for one that failed.
Convergence check_convergence(double batch_size, std::vector<double> progress,
                              const std::vector<ReferencePoint>& reference,
                              const ScoringRule& rule);

}  // namespace mlbench::mlperf
