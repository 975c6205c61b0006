#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/analysis/run.h"
#include "harness/analysis/statistics.h"

namespace mlbench::analysis {

/// One figure of the successful trials, in the baseline A and in B.
struct Difference {
  enum class Outcome { kRegression, kImprovement, kWithinThreshold, kUnclear, kUnjudged };

  std::string name;
  MetricKind kind;
  double a = 0;  ///< Means.
  double b = 0;
  std::optional<Range> interval;  ///< Of b - a, at 95%.
  Outcome outcome = Outcome::kUnjudged;
  bool decides = false;  ///< The verdict rests on it.

  /// A difference as a share of A's figure.
  std::optional<double> relative(double difference) const;
};

/// A part of the difference in time to train. The parts add up to it.
struct Cause {
  std::string name;  ///< "training_speed", "evaluation" or "convergence"; or "training" for two.
  double seconds = 0;
  std::optional<Range> interval;
};

struct ProvenanceChange {
  std::string area;  ///< "configuration", "software" or "hardware"
  std::string name;
  std::optional<std::string> a;  ///< Absent where that side does not record it.
  std::optional<std::string> b;
};

struct Comparison {
  Difference::Outcome verdict = Difference::Outcome::kUnjudged;
  std::vector<Difference> differences;
  std::vector<Cause> split;
  std::vector<ProvenanceChange> changes;
  Strings notes;

  const Difference* find(std::string_view name) const;
};

struct Criteria {
  double threshold = 0.05;
  /// The figures that decide. By default the time to train, else each metric that says which way
  /// is better, else the elapsed time.
  Strings figures;
  std::optional<Better> better;  ///< For those of `figures` that do not say.
};

/// Throws InputError for runs that cannot be compared, or a figure that they do not both have.
Comparison compare(const Run& a, const Run& b, const Criteria& criteria);

/// "regression", "improvement", "within_threshold", "unclear"; empty for a figure not judged.
std::string_view name_of(Difference::Outcome outcome);

}  // namespace mlbench::analysis
