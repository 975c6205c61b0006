#include "workloads/dlrm/cpu/row_cache.h"

#include <algorithm>

namespace mlbench::dlrm::cpu {

RowCache::RowCache(const BackendSettings& settings, const ShardGroup& group, float* weights,
                   float* state)
    : dim_(settings.spec.dim),
      row_size_(settings.spec.row_size()),
      weights_(weights),
      state_(state),
      origins_(origins_of(settings.spec, group, settings.seed)),
      directory_(group.slots, kUntouched),
      holders_(settings.tiers->hot_rows, kNoSlot),
      uses_(holders_.size()),
      cold_(settings, group) {}

void RowCache::map_to_places(std::span<uint32_t> slots) {
  Moves returning;
  Moves fresh;
  for (const uint32_t slot : slots) {
    if (slot != kNoSlot) note_use(slot, returning, fresh);
  }
  Moves leaving;
  for (Moves* wanted : {&returning, &fresh}) {
    for (const uint32_t slot : wanted->slots) wanted->places.push_back(give_place(slot, leaving));
  }
  send_away(leaving);
  bring_back(returning);
  create(fresh);
  for (uint32_t& slot : slots) slot = slot == kNoSlot ? kNoSlot : directory_[slot];
  ++batch_;
}

void RowCache::note_use(uint32_t slot, Moves& returning, Moves& fresh) {
  uint32_t& entry = directory_[slot];
  if (entry == kAwaitingPlace) return;
  if (!is_place(entry)) {
    (entry == kInStore ? returning : fresh).slots.push_back(slot);
    entry = kAwaitingPlace;
  } else if (PlaceUse& use = uses_[entry]; use.age(batch_) > 0) {
    use = use.again(batch_);
    ++counts_.hits;
  }
}

uint32_t RowCache::give_place(uint32_t slot, Moves& leaving) {
  while (true) {
    const auto place = static_cast<uint32_t>(hand_++ % uses_.size());
    PlaceUse& use = uses_[place];
    if (use.is_pinned(batch_)) continue;
    if (use.credits() > 0) {
      use = use.passed();
      continue;
    }
    if (const uint32_t holder = holders_[place]; holder != kNoSlot) {
      directory_[holder] = kInStore;
      leaving.slots.push_back(holder);
      leaving.places.push_back(place);
    }
    use = PlaceUse::first(batch_);
    holders_[place] = slot;
    return directory_[slot] = place;
  }
}

void RowCache::send_away(const Moves& leaving) {
  moving_.resize(leaving.slots.size() * row_size_);
  float* out = moving_.data();
  for (const uint32_t place : leaving.places) {
    out = std::copy_n(weights_ + place * dim_, dim_, out);
    if (state_ != nullptr) out = std::copy_n(state_ + place * dim_, dim_, out);
  }
  cold_.put(leaving.slots, moving_.data());
}

void RowCache::bring_back(const Moves& returning) {
  moving_.resize(returning.slots.size() * row_size_);
  cold_.take(returning.slots, moving_.data());
  const float* row = moving_.data();
  for (const uint32_t place : returning.places) {
    std::copy_n(row, dim_, weights_ + place * dim_);
    if (state_ != nullptr) std::copy_n(row + dim_, dim_, state_ + place * dim_);
    row += row_size_;
  }
  counts_.fetched += std::ssize(returning.slots);
}

void RowCache::create(const Moves& fresh) {
#pragma omp parallel for schedule(static)
  for (size_t i = 0; i < fresh.slots.size(); ++i) {
    const RowOrigin& origin =
        origin_of(fresh.slots[i], origins_.data(), static_cast<int>(origins_.size()));
    const int64_t at = fresh.places[i] * dim_;
    for (int column = 0; column < dim_; ++column)
      weights_[at + column] = origin.value(fresh.slots[i], column);
    if (state_ != nullptr) std::fill_n(state_ + at, dim_, 0.0F);
  }
  counts_.created += std::ssize(fresh.slots);
}

}  // namespace mlbench::dlrm::cpu
