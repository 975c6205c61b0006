#pragma once

#include <cstdint>
#include <string>

#include "support/files.h"
#include "workloads/embedding_store/usage.h"

namespace mlbench::store {

/// Opens a file in `folder` that has no name. Nobody else can touch it, and the kernel frees it
/// however this process ends. Throws InputError.
File open_scratch_file(const Path& folder);

/// Throws Error where the kernel would answer a file of this size with SIGXFSZ.
void check_file_size_limit(const Path& folder, int64_t bytes);

/// What a file lies on.
struct FileHome {
  std::string file_system;  ///< "ext4"
  std::string source;       ///< "/dev/nvme0n1p1"
  bool solid_state = false;
  bool direct_access = false;  ///< A mapping reaches the device itself, not the page cache.

  bool in_dram() const { return file_system == "tmpfs" || file_system == "ramfs"; }
  /// "ext4 (/dev/nvme0n1p1)"
  std::string describe() const;
};

FileHome home_of(const File& file);

/// The home of files in `folder` that are to be mapped. Throws InputError if a write to the mapping
/// might need new space, for want of which the kernel sends SIGBUS.
FileHome home_for_mapping(const Path& folder);
Medium mapped_medium(const FileHome& home);

}  // namespace mlbench::store
