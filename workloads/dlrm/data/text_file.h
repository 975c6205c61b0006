#pragma once

#include <memory>

#include "support/files.h"
#include "workloads/dlrm/data/text_layout.h"
#include "workloads/dlrm/data/usual_line.h"

struct gzFile_s;

namespace mlbench::dlrm {

/// Whether a file is text, plain or gzipped, rather than binary records. Throws InputError, with
/// the remedy, for one that is packed or encoded in some other way.
bool looks_like_text(const Path& file);

/// Whole lines of a file. The last has a line end even if the file has none.
class TextBlock {
 public:
  /// So many bytes may be read after the lines.
  static constexpr size_t kPadding = kUsualLineReach;

  explicit TextBlock(size_t capacity) : bytes_(capacity + 1 + kPadding) {}

  std::string_view lines() const { return {bytes_.data(), size_}; }
  bool lacked_line_end() const { return lacked_line_end_; }

 private:
  friend class TextFile;

  std::vector<char> bytes_;
  size_t size_ = 0;
  bool lacked_line_end_ = false;
};

/// Cuts Criteo text, plain or gzipped, into blocks that can be parsed independently. All throw
/// InputError.
class TextFile {
 public:
  /// Stands at the first line after the titles and the header.
  explicit TextFile(Path path);

  const Path& path() const { return path_; }
  const TextLayout& layout() const { return layout_; }
  /// From the file's size and its first lines.
  int64_t estimated_rows() const { return estimated_rows_; }

  /// Where the next block starts, in the text as it is uncompressed.
  int64_t offset() const { return offset_; }
  void seek(int64_t offset);

  /// Returns false at the end.
  bool read(TextBlock& block);

  /// Has the page cache give up most of what has been read, to make room for what is made of it.
  void evict_what_was_read();

 private:
  Path path_;
  File on_disk_;
  std::shared_ptr<gzFile_s> file_;
  TextLayout layout_;
  int64_t estimated_rows_ = 0;
  int64_t offset_ = 0;
  int64_t evicted_ = 0;  ///< Of the bytes on disk.
  std::string carried_;  ///< The start of a line that did not fit in the last block.
};

}  // namespace mlbench::dlrm
