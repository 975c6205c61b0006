#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <vector>

#include "support/error.h"

namespace mlbench::store {

/// Every block that the pool may have is in use. Only its user knows which setting that comes from.
class PoolIsFull : public Error {
 public:
  PoolIsFull() : Error("the pool is full") {}
};

/// Hands out the numbers of a medium's equal blocks, freed ones first. Threads come to it only for
/// whole bundles, through a BlockCache, and grow the medium side by side, outside its lock.
class BlockPool {
 public:
  struct Shape {
    size_t block_bytes;
    uint32_t capacity;  ///< This and the rest are in blocks.
    uint32_t growth;
    uint32_t bundle;
  };
  /// Makes blocks [first, first + count) safe to use, or throws Error.
  using Provide = std::function<void(uint32_t first, uint32_t count)>;

  /// While it lives, the pool tries to have this many more blocks ready.
  class Demand {
   public:
    Demand(BlockPool& pool, size_t blocks);
    Demand(const Demand&) = delete;
    Demand& operator=(const Demand&) = delete;
    ~Demand();

   private:
    BlockPool& pool_;
    size_t blocks_;
  };

  BlockPool(Shape shape, Provide provide) : shape_(shape), provide_(std::move(provide)) {}

  /// Appends up to a bundle of blocks, and at least one. Throws Error if there is none.
  void take_bundle(std::vector<uint32_t>& blocks);
  /// Takes back the last bundle of `blocks`.
  void return_bundle(std::vector<uint32_t>& blocks);

  uint32_t bundle() const { return shape_.bundle; }
  int64_t provided_bytes() const;

 private:
  bool can_grow() const { return next_ < shape_.capacity || !refused_.empty(); }
  void grow(std::unique_lock<std::mutex>& lock);

  const Shape shape_;
  const Provide provide_;
  mutable std::mutex mutex_;
  std::condition_variable growth_ended_;
  std::deque<uint32_t> free_;
  std::vector<uint32_t> refused_;  ///< The first blocks of growths that failed, to be tried again.
  uint32_t next_ = 0;
  size_t provided_ = 0;
  size_t growing_ = 0;
  size_t demand_ = 0;
};

/// A few free blocks for one thread at a time.
class BlockCache {
 public:
  explicit BlockCache(BlockPool& pool) : pool_(pool) {}

  uint32_t allocate() {
    if (free_.empty()) pool_.take_bundle(free_);
    const uint32_t block = free_.back();
    free_.pop_back();
    return block;
  }

  void release(uint32_t block) {
    free_.push_back(block);
    if (free_.size() >= size_t{2} * pool_.bundle()) pool_.return_bundle(free_);
  }

 private:
  BlockPool& pool_;
  std::vector<uint32_t> free_;
};

}  // namespace mlbench::store
