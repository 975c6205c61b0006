#pragma once

#include <map>
#include <set>
#include <string>

#include "harness/job/run_directory.h"
#include "harness/mlperf/result_set.h"
#include "harness/mlperf/submission_keys.h"

namespace mlbench::mlperf {

/// The setting in which a plan records what was imported.
inline constexpr const char* kFingerprintKey = "import.fingerprint";

struct Imported {
  Path source;
  Path directory;
  bool is_new = false;
  Strings not_applied;  ///< The options that the run does not reflect.
};

/// Copies sets into run directories, which collection then indexes like any others.
class Importer {
 public:
  Importer(const Path& results, SubmissionKeys keys, Strings tags);

  /// A set with the content of one that is there already changes nothing.
  Imported add(const ResultSet& set);
  /// A run from another results folder keeps its id, its plan and its telemetry.
  Imported add(const RunDirectory& run);

 private:
  Imported find_or_copy(const ResultSet& set);
  /// Notes the fingerprints of the run directories that have appeared since the last call.
  void look_for_imports();

  Path results_;
  SubmissionKeys keys_;
  Strings tags_;
  std::string group_;
  int64_t submitted_ms_;
  std::map<std::string, Path> by_fingerprint_;
  std::set<Path> seen_;
};

}  // namespace mlbench::mlperf
