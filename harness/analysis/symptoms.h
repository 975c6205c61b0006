#pragma once

#include <vector>

#include "harness/analysis/finding.h"
#include "harness/analysis/trial.h"

namespace mlbench::analysis {

/// How one trial fared worse than the others. A fault may explain it.
struct Symptom {
  enum class Nature { kFailure, kSlowness, kConvergence };

  Nature nature = Nature::kSlowness;
  std::string kind;
  int trial = 0;
  std::string predicate;  ///< "was 9% slower"
  Strings evidence;
  std::string advice;  ///< For when nothing explains it.
};

std::vector<Symptom> find_symptoms(const std::vector<Trial>& trials);

}  // namespace mlbench::analysis
