#pragma once

#include <utility>

#include "support/files.h"

namespace mlbench {

/// A file in `folder` that nobody else can open, and that the kernel frees however this process
/// ends. On failure its descriptor is negative, and `errno` says why.
File open_nameless_file(const Path& folder);

/// A file or folder that is being made. It is removed at the end unless it has been kept.
class Draft {
 public:
  explicit Draft(Path path) : path_(std::move(path)) {}
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft();

  const Path& path() const { return path_; }

  void keep() { kept_ = true; }

  /// Gives it its final name, under which it appears all at once.
  void keep_as(const Path& target);

 private:
  Path path_;
  bool kept_ = false;
};

}  // namespace mlbench
