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
  TierUsage cache;            ///< In DRAM. A row is here or in the storage, never in both.
  TierUsage storage;          ///< On the medium.
  int64_t payload_bytes = 0;  ///< The rows themselves, in both.
  int64_t index_bytes = 0;    ///< DRAM beside the rows: indexes, lists and I/O buffers.
  int64_t cache_hits = 0;     ///< Reads of rows that were in the cache.
  int64_t cache_misses = 0;   ///< Reads of rows that were in the storage behind a cache.

  int64_t rows() const { return cache.rows + storage.rows; }

  Usage& operator+=(const Usage& other) {
    cache = {cache.rows + other.cache.rows, cache.bytes + other.cache.bytes};
    storage = {storage.rows + other.storage.rows, storage.bytes + other.storage.bytes};
    payload_bytes += other.payload_bytes;
    index_bytes += other.index_bytes;
    cache_hits += other.cache_hits;
    cache_misses += other.cache_misses;
    return *this;
  }
};

}  // namespace mlbench::store
