#pragma once

#include <memory>
#include <vector>

#include "workloads/embedding_store/access.h"
#include "workloads/embedding_store/usage.h"

namespace mlbench::store {

/// The rows of one range of hashes. One thread at a time uses it.
class Shard {
 public:
  virtual ~Shard() = default;

  virtual void visit(Requests requests, Access access, const Visitor& visitor) = 0;
  virtual bool contains(Key key) const = 0;
  virtual void list_keys(std::vector<Key>& keys) const = 0;
  virtual void add_usage(Usage& usage) const = 0;
};

/// A medium's space, which its shards share and which outlives them. Any thread may call it.
class Storage {
 public:
  virtual ~Storage() = default;

  virtual std::unique_ptr<Shard> make_shard() = 0;
  /// Runs `work`, which may add this many rows. Space for them is readied first, while the caller
  /// holds no shard and so keeps nobody waiting.
  virtual void with_room_for(size_t /*rows*/, const std::function<void()>& work) { work(); }
  virtual const Medium& medium() const = 0;
  /// Adds what its shards do not.
  virtual void add_usage(Usage& usage) const = 0;
};

struct StorageShape {
  size_t row_bytes;
  int64_t most_bytes;
  int shards;
};

}  // namespace mlbench::store
