#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "results_db/rows.h"
#include "results_db/sqlite.h"
#include "support/files.h"

namespace mlbench {

/// An empty member matches every run.
struct RunFilter {
  std::string benchmark;
  std::string system;
  std::string tag;
  std::string state;
};

/// The index over a folder of run directories: `results.db` in that folder, or a copy in memory
/// where we may not write. The folder is locked against other writers for the object's life.
class Database {
 public:
  /// kCopy works in memory, and leaves the file alone.
  enum class Content { kKeep, kDiscard, kCopy };

  /// A database of a newer format is refused untouched, even with kDiscard.
  explicit Database(const Path& folder, Content content = Content::kKeep);

  bool in_memory() const { return lock_.descriptor() < 0; }

  /// Stores all of `work`'s changes or none.
  void transaction(const std::function<void()>& work);
  /// Replaces whatever is known of the run.
  void store(const RunRecord& record);
  void forget(const std::string& id);

  std::map<std::string, std::optional<int64_t>> stamps() const;
  /// Oldest first.
  std::vector<RunRow> runs(const RunFilter& filter = {}) const;
  RunRecord details(const RunRow& run) const;

 private:
  File lock_;
  sqlite::Connection connection_;
};

}  // namespace mlbench
