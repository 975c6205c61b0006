#pragma once

#include <cstdint>
#include <vector>

#include "workloads/embedding_store/access.h"

namespace mlbench::store {

enum class CachePolicy { kLru, kLfu };

/// Which key each slot of a cache has, and which should go next, in constant time.
///
/// There is a list for each count of uses, least recent first; LRU counts only to one. LFU halves
/// its counts now and then, so that rows that were once hot can leave.
class CacheSlots {
 public:
  static constexpr size_t kBytesPerSlot = 32;

  CacheSlots(uint32_t capacity, CachePolicy policy);

  uint32_t capacity() const { return capacity_; }
  uint32_t vacant() const { return vacant_; }
  Key key_in(uint32_t slot) const { return nodes_[slot].key; }

  /// Slots that are occupied or used from now until the next call are never victims.
  void start_batch();
  /// There must be a vacant slot.
  uint32_t occupy(Key key);
  void use(uint32_t slot);
  void vacate(uint32_t slot);
  /// The keys that should go first, each with its slot as its position.
  void list_victims(size_t count, std::vector<Request>& victims) const;

 private:
  /// Lists are rings. Their heads follow the slots; that of count 0 has the vacant ones.
  struct Node {
    Key key = 0;
    uint64_t batch = 0;
    uint32_t previous = 0;
    uint32_t next = 0;
    uint32_t count = 0;
  };
  static_assert(sizeof(Node) == kBytesPerSlot);

  uint32_t head(uint32_t count) const { return capacity_ + count; }
  void move_to(uint32_t slot, uint32_t count);
  void halve_counts();

  const uint32_t capacity_;
  const uint32_t most_count_;
  std::vector<Node> nodes_;
  uint32_t vacant_;
  uint64_t batch_ = 0;
  uint64_t uses_since_halving_ = 0;
};

}  // namespace mlbench::store
