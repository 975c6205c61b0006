#pragma once

#include <cstdint>
#include <string>

namespace mlbench::store {

/// What rows really lie on, as found on this host.
struct Medium {
  std::string description;  ///< "DRAM", "plain file on ext4 (nvme0n1), through the page cache"
  std::string caveat;       ///< Empty if that is what `ev_storage` stands for.
};

struct TierUsage {
  int64_t rows = 0;
  int64_t bytes = 0;  ///< Taken from the medium, with the space that awaits reuse.
};

struct Usage {
  TierUsage cache;           ///< In DRAM. A row is here or in the storage, never in both.
  TierUsage storage;         ///< On the medium.
  int64_t index_bytes = 0;   ///< DRAM beside the rows: indexes, lists and I/O buffers.
  int64_t cache_hits = 0;    ///< Reads of rows that were in the cache.
  int64_t cache_misses = 0;  ///< Reads of rows that were in the storage behind a cache.

  int64_t rows() const { return cache.rows + storage.rows; }
};

}  // namespace mlbench::store
