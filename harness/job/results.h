#pragma once

#include <map>
#include <string>
#include <vector>

#include "harness/job/run_directory.h"
#include "results_db/database.h"

namespace mlbench {

/// A results folder, with its index brought up to date. Other commands wait while this object
/// lives, so it is for short use.
class Results {
 public:
  explicit Results(const Path& folder, Database::Content content = Database::Content::kKeep);

  const Database& database() const { return *database_; }
  RunDirectory directory(const RunRow& run) const { return RunDirectory(folder_ / run.id); }

  /// The runs that a reference names: the id of a run or group, a unique prefix of one, a run's
  /// directory, or "latest". Throws InputError if it names none, or is ambiguous.
  std::vector<RunRow> select(const std::string& reference) const;

  /// For each run directory that is left out, why: it is damaged or of a newer format.
  const std::map<std::string, std::string>& problems() const { return problems_; }

 private:
  void index_what_is_new();

  Path folder_;
  std::optional<Database> database_;
  std::map<std::string, std::string> problems_;
};

}  // namespace mlbench
