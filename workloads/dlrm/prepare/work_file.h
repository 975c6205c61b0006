#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "support/files.h"

namespace mlbench::dlrm::prepare {

/// A file that threads write and read, each at places of its own. Writing the same again does no
/// harm, which is what lets work resume. All throw Error.
class WorkFile {
 public:
  /// Creates the file if need be, and keeps what it has.
  explicit WorkFile(Path path);

  int64_t size() const;

  void write_bytes(int64_t offset, std::span<const std::byte> bytes) const;
  void read_bytes(int64_t offset, std::span<std::byte> bytes) const;
  void write_text(int64_t offset, std::string_view text) const {
    write_bytes(offset, std::as_bytes(std::span(text)));
  }

  /// These take the file as an array of T, and `first` as an index.
  template <typename T>
  void write(int64_t first, std::span<T> values) const {
    write_bytes(first * sizeof(T), std::as_bytes(values));
  }
  template <typename T>
  void read(int64_t first, std::span<T> values) const {
    read_bytes(first * sizeof(T), std::as_writable_bytes(values));
  }

 private:
  Path path_;
  File file_;
};

/// Has the disk start on what was written within a folder, without waiting for it.
void start_writing_tree(const Path& folder);

/// Returns once all within a folder is on disk.
void sync_tree(const Path& folder);

}  // namespace mlbench::dlrm::prepare
