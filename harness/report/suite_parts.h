#pragma once

// What the formats of suite_report.h share.

#include <map>

#include "harness/job/run_checks.h"

namespace mlbench {

struct CheckCounts {
  int passed = 0;
  int failed = 0;
  int skipped = 0;

  void add(const RunChecks& run);
};

struct SuiteSummary {
  explicit SuiteSummary(const std::vector<RunState>& states);

  std::vector<RunChecks> runs;
  CheckCounts counts;
  /// For each system that has any, as two may use the same names.
  std::map<std::string, checks::Culprits> culprits;
  /// Each system's runs with a check that all nodes failed, which makes none of them a culprit.
  std::map<std::string, Strings> failing_everywhere;
  bool has_several_systems = false;

  /// `states` are those that it was made from.
  void read_caveats(const std::vector<RunState>& states);

  /// Whether every run succeeded or was skipped.
  bool passed() const;
  /// "Failed: 6 runs; 40 checks passed, 2 failed, 3 skipped"
  std::string headline() const;
  /// What all nodes fail, the bad links and nodes, and the `--exclude` list last.
  Strings advice() const;
};

/// "x86_64/amd/zen2 + nvidia/cc80"
std::string processors_text(const RunChecks& run);

/// Empty if it has none.
std::string caveat_line(const RunChecks& run);

/// A line for each check, ticked or crossed. Failures come first, and crowds are counted instead.
std::string check_lines(const RunChecks& run);

/// The first few metrics, with their range.
std::string metric_lines(const RunChecks& run);

}  // namespace mlbench
