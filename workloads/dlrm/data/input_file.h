#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "support/files.h"

namespace mlbench::dlrm {

/// A binary file that several threads read, each where it likes. All throw InputError.
class InputFile {
 public:
  explicit InputFile(Path path);

  const Path& path() const { return path_; }
  int64_t size() const { return size_; }

  /// Takes only the bytes asked for: from the page cache if they are there, and otherwise with
  /// O_DIRECT where the file system has it, so that terabytes of data evict nothing. They land
  /// somewhere in `buffer`, which is aligned and padded as kBufferAlignment describes.
  std::byte* stream(int64_t offset, size_t size, std::byte* buffer) const;

  /// These go through the page cache. peek() returns fewer bytes at the end of the file.
  void copy(int64_t offset, std::span<std::byte> out) const;
  std::string peek(int64_t offset, int64_t size) const;

 private:
  bool seems_cached(int64_t offset) const;

  Path path_;
  File cached_;
  File direct_;
  int64_t size_;
  /// Of a file that we may not write, Linux calls every page cached, even one past its end.
  bool cache_is_visible_ = !seems_cached(size_ + (1 << 30));
};

/// Throws InputError unless `path` is something that can be read more than once.
void require_regular(const Path& path);

}  // namespace mlbench::dlrm
