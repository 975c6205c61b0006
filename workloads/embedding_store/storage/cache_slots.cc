#include "workloads/embedding_store/storage/cache_slots.h"

namespace mlbench::store {
namespace {

constexpr uint32_t kMostLfuCount = 63;
constexpr uint64_t kUsesPerSlotBetweenHalvings = 32;

}  // namespace

CacheSlots::CacheSlots(uint32_t capacity, CachePolicy policy)
    : capacity_(capacity),
      most_count_(policy == CachePolicy::kLfu ? kMostLfuCount : 1),
      nodes_(head(most_count_) + 1),
      vacant_(capacity) {
  for (uint32_t i = 0; i < nodes_.size(); ++i) nodes_[i].previous = nodes_[i].next = i;
  for (uint32_t slot = 0; slot < capacity_; ++slot) move_to(slot, 0);
}

void CacheSlots::move_to(uint32_t slot, uint32_t count) {
  Node& node = nodes_[slot];
  nodes_[node.previous].next = node.next;
  nodes_[node.next].previous = node.previous;
  node.count = count;
  node.next = head(count);
  node.previous = nodes_[node.next].previous;
  nodes_[node.previous].next = slot;
  nodes_[node.next].previous = slot;
}

void CacheSlots::start_batch() {
  ++batch_;
  if (uses_since_halving_ >= kUsesPerSlotBetweenHalvings * capacity_) halve_counts();
}

void CacheSlots::halve_counts() {
  uses_since_halving_ = 0;
  for (uint32_t count = 2; count <= most_count_; ++count) {
    while (nodes_[head(count)].next != head(count)) move_to(nodes_[head(count)].next, count / 2);
  }
}

uint32_t CacheSlots::occupy(Key key) {
  const uint32_t slot = nodes_[head(0)].next;
  nodes_[slot].key = key;
  --vacant_;
  use(slot);
  return slot;
}

void CacheSlots::use(uint32_t slot) {
  nodes_[slot].batch = batch_;
  move_to(slot, std::min(nodes_[slot].count + 1, most_count_));
  ++uses_since_halving_;
}

void CacheSlots::vacate(uint32_t slot) {
  move_to(slot, 0);
  ++vacant_;
}

void CacheSlots::list_victims(size_t count, std::vector<Request>& victims) const {
  victims.clear();
  for (uint32_t list = head(1); list <= head(most_count_) && victims.size() < count; ++list) {
    for (uint32_t i = nodes_[list].next; i != list && victims.size() < count; i = nodes_[i].next) {
      if (nodes_[i].batch != batch_) victims.push_back({nodes_[i].key, i});
    }
  }
}

}  // namespace mlbench::store
