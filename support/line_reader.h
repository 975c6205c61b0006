#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "support/files.h"

struct gzFile_s;

namespace mlbench {

/// Reads a plain or gzipped file line by line in bounded memory.
class LineReader {
 public:
  /// A longer line is delivered in pieces of this size.
  static constexpr size_t kLongestLine = size_t{4} << 20;

  explicit LineReader(const Path& path);
  LineReader(const LineReader&) = delete;
  LineReader& operator=(const LineReader&) = delete;
  ~LineReader();

  /// The next line without its LF or CRLF, valid until the next call.
  std::optional<std::string_view> next();

  /// Of a line that came in pieces, delivers the last piece again from `position` on.
  void resume_at(const char* position) { begin_ = position - buffer_.data(); }

  /// The next bytes as they are, valid until the next call. Empty at the end.
  std::string_view next_block();

  /// The number of the line last delivered, from 1.
  int64_t line_number() const { return line_number_; }
  /// Whether that line had its line feed. The last line of a file that is being written may not.
  bool line_ended() const { return line_ended_; }

 private:
  bool refill();

  Path path_;
  gzFile_s* file_ = nullptr;
  std::vector<char> buffer_;
  size_t begin_ = 0;
  size_t end_ = 0;
  int64_t line_number_ = 0;
  bool line_ended_ = true;
  int fault_ = 0;  ///< The first error of zlib's.
};

}  // namespace mlbench
