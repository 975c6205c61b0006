#pragma once

#include "workloads/embedding_store/storage/cache_slots.h"
#include "workloads/embedding_store/storage/shard.h"

namespace mlbench::store {

/// A row's node, and its share of an index that is as empty as it gets.
inline constexpr size_t kBytesBesideCachedRow = CacheSlots::kBytesPerSlot + 24;

/// Puts a cache in front of each shard of `backing`. Rows move between the two and are never in
/// both, so none can be stale. `shape` is the cache's, whose DRAM, with its index, is taken now.
/// It must have room for a row in each shard.
std::unique_ptr<Storage> make_cached_storage(std::unique_ptr<Storage> backing, CachePolicy policy,
                                             StorageShape shape);

}  // namespace mlbench::store
