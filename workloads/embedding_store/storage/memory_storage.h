#pragma once

#include "workloads/embedding_store/storage/memory.h"
#include "workloads/embedding_store/storage/shard.h"

namespace mlbench::store {

/// Keeps each row in a block of `memory`, where it stays and is visited in place.
std::unique_ptr<Storage> make_memory_storage(std::unique_ptr<Memory> memory, StorageShape shape);

}  // namespace mlbench::store
