#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/text.h"

namespace mlbench::checks {

/// A node, one of its GPUs, or its link to a peer. With no node it is the whole job.
struct Place {
  std::string node;
  std::string peer;
  std::optional<int> gpu;

  bool is_link() const { return !peer.empty(); }
  /// "node", "link" or "GPU".
  std::string_view noun() const;
  /// "n1", "n1 GPU 3" or "n1 <-> n2".
  std::string describe() const;

  bool operator==(const Place& other) const = default;
  bool operator<(const Place& other) const;
};

enum class Outcome { kPassed, kFailed, kSkipped };
enum class Better { kHigher, kLower, kNeither };

/// These words are public.
std::string_view word_for(Outcome outcome);
std::string_view word_for(Better better);
/// Higher, unless the word says otherwise.
Better better_from(std::string_view word);

struct Check {
  /// run, load, only, require, forbid, metric, reference, limit, outlier, fact or skip
  std::string kind;
  std::string name;
  Outcome outcome = Outcome::kPassed;
  Place place;
  std::string detail;
  std::string source;  ///< "result_0.txt:17", within the run directory.
  /// Passes and skips are told once, by an example that stands for this many places.
  int places = 1;
  std::optional<int> trial;  ///< Set by the reader of a run that has several.

  bool failed() const { return outcome == Outcome::kFailed; }
  /// "require finished"
  std::string title() const;
  /// "n3", or "4 nodes".
  std::string where() const;
};

struct Measurement {
  std::string name;
  double value = 0;
  std::string unit;
  Better better = Better::kHigher;
  Place place;
};

struct Fact {
  std::string name;
  std::string value;
  Place place;
};

/// What a log, a trial or the look at a job's nodes brought to light.
struct Findings {
  std::vector<Check> checks;
  std::vector<Measurement> metrics;
  std::vector<Fact> facts;
};

/// "412.5 steps/s": four significant digits, and no exponent for a large figure.
std::string format_figure(double value, std::string_view unit = "");

/// Whether any of the shell's patterns matches the whole text.
bool matches_any(const Strings& globs, const std::string& text);

}  // namespace mlbench::checks
