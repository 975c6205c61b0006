#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "support/files.h"

struct archive;

namespace mlbench::archiving {

using ArchiveHandle = std::unique_ptr<archive, int (*)(archive*)>;

/// Writes a gzipped tar file of plain files that belong to nobody. Throws Error.
class TarWriter {
 public:
  explicit TarWriter(const Path& path);

  void begin_file(const std::string& name, int64_t bytes, int64_t modified_s);
  void write(std::string_view bytes);
  void close();

 private:
  void expect(bool success) const;

  ArchiveHandle handle_;
};

/// Reads a tar file, gzipped or not. Throws InputError if it is damaged.
class TarReader {
 public:
  enum class Kind { kFile, kFolder, kOther };
  struct Member {
    std::string name;
    int64_t bytes = 0;
    Kind kind = Kind::kOther;
  };

  explicit TarReader(const Path& path);

  std::optional<Member> next();
  /// More of the member's content, valid until the next call. Empty at its end.
  std::string_view read();

 private:
  void expect(bool success) const;

  ArchiveHandle handle_;
  std::vector<char> buffer_;
};

}  // namespace mlbench::archiving
