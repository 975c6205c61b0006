#pragma once

#include "support/files.h"
#include "workloads/embedding_store/storage/shard.h"

namespace mlbench::store {

/// Keeps rows in a file in `folder`, as a log. `io` is as for DirectFile.
std::unique_ptr<Storage> make_ssd_storage(const Path& folder, const std::string& io,
                                          StorageShape shape);

}  // namespace mlbench::store
