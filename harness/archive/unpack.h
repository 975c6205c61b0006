#pragma once

#include <vector>

#include "harness/job/run_directory.h"
#include "support/temporary.h"

namespace mlbench::archiving {

/// By its name or its first bytes.
bool is_archive(const Path& path);

/// An archive's runs, in a hidden folder of `results` for as long as this lives.
class UnpackedArchive {
 public:
  /// Throws InputError unless the archive has just the files of its listing, with their checksums,
  /// and they are runs that have ended.
  UnpackedArchive(const Path& archive, const Path& results);

  std::vector<RunDirectory> runs() const;

 private:
  Draft folder_;
};

}  // namespace mlbench::archiving
