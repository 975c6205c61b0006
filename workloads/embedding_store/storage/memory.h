#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "support/files.h"
#include "workloads/embedding_store/usage.h"

namespace mlbench::store {

inline constexpr size_t kHugePage = size_t{2} << 20;

/// A medium that the CPU addresses directly. Its functions throw Error when it is exhausted.
class Memory {
 public:
  virtual ~Memory() = default;

  /// Addresses, aligned to a page, that last as long as this object. One thread at a time calls it.
  virtual std::byte* map(size_t bytes) = 0;
  /// Puts pages behind a part of them that is not in use yet. Any thread may call it.
  virtual void populate(std::span<std::byte> part) = 0;
  virtual Medium medium() const = 0;
};

std::unique_ptr<Memory> open_dram();
/// These exist only in a build that has their library.
std::unique_ptr<Memory> open_libpmem(const Path& folder);
std::unique_ptr<Memory> open_memkind(const Path& folder);

/// Faults in the pages of `part` with one call. False if the kernel cannot: before Linux 5.14.
bool populate_at_once(std::span<std::byte> part);

}  // namespace mlbench::store
