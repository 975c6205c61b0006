#pragma once

// ZIP archives of uncompressed members, which is what `numpy.savez` writes. Archive libraries give
// a member as a stream, but ranks and threads need its place, to read and write parts of it.

#include <map>
#include <string>

#include "workloads/dlrm/data/input_file.h"

namespace mlbench::dlrm {

/// The words with which the records of an archive begin.
enum ZipSignature : uint32_t {
  kZipMember = 0x04034b50,
  kZipDirectoryEntry = 0x02014b50,
  kZip64End = 0x06064b50,
  kZip64EndLocator = 0x07064b50,
  kZipEnd = 0x06054b50,
};
/// In a 32-bit field, says that the value is in the ZIP64 extra field, which has this tag.
inline constexpr uint32_t kSeeZip64 = 0xffffffff;
inline constexpr uint16_t kZip64Tag = 1;

struct ZipMember {
  int64_t offset = 0;  ///< Of its content.
  int64_t size = 0;
};

/// The members by name. Throws InputError, also for one that is compressed.
std::map<std::string, ZipMember> read_zip_directory(const InputFile& archive);

}  // namespace mlbench::dlrm
