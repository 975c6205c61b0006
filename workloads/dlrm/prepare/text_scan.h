#pragma once

#include <functional>

#include "workloads/dlrm/data/source.h"
#include "workloads/dlrm/data/text_parser.h"
#include "workloads/dlrm/prepare/budget.h"
#include "workloads/dlrm/prepare/checkpoint.h"

namespace mlbench::dlrm::prepare {

/// Parses text files on all threads: the blocks of one file side by side, and several files at once
/// when reading is what holds the threads up, as with gzip.
class TextScan {
 public:
  /// Gets each file's blocks in order, with the cursor that follows them, and last an empty one
  /// whose cursor is done. Calls for different files may overlap.
  using Consume = std::function<void(size_t file, const ParsedText&, const TextCursor& after)>;

  /// What becomes of the text in the page cache.
  enum class Cache : uint8_t { kKeep, kEvict };

  /// Throws InputError if one of them starts badly, so that this does not take hours to show.
  TextScan(const std::vector<SourcePart>& parts, DenseForm dense, Cache cache);

  size_t files() const { return files_.size(); }
  int64_t estimated_rows() const;

  /// Carries on from the cursors. Throws InputError with file, line and cause.
  void run(const std::vector<TextCursor>& cursors, const Budget& budget, const Consume& consume);

 private:
  DenseForm dense_;
  Cache cache_;
  std::vector<TextFile> files_;
};

}  // namespace mlbench::dlrm::prepare
