#pragma once

// The rules by which a rank keeps some of its rows at hand, and the rest in a store. They are
// constexpr so that CUDA kernels can follow them.
//
// A directory has an entry for each slot: the row's place among the hot rows, or why it has none.
// A row is in one tier only. To find it a place, a hand goes round them all, as in the generalised
// clock algorithm: each batch that uses a row earns it a credit, the passing hand takes one, and a
// row that has none goes to the store.

#include <cstdint>
#include <vector>

#include "workloads/dlrm/model/random.h"
#include "workloads/dlrm/model/routing.h"

namespace mlbench::dlrm {

/// Rows are fetched this many batches before their step, and keep their places until it has run.
inline constexpr int kBatchesAhead = 2;
/// The most rows that cross the bus in one piece.
inline constexpr int kRowsPerMove = 65'536;

/// Entries of the directory that are no places.
inline constexpr uint32_t kUntouched = 0xffffffff;
inline constexpr uint32_t kInStore = 0xfffffffe;
inline constexpr uint32_t kAwaitingPlace = 0xfffffffd;

constexpr bool is_place(uint32_t entry) { return entry < kAwaitingPlace; }

/// The last batch that used a place, and its credits, in one word that can be swapped atomically.
struct PlaceUse {
  static constexpr uint32_t kCreditBits = 2;
  static constexpr uint32_t kMostCredits = (1 << kCreditBits) - 1;
  /// Batches count from here, so that a word of zero is a free place.
  static constexpr uint32_t kFirstBatch = kBatchesAhead + 1;

  uint32_t word = 0;

  static constexpr PlaceUse first(uint32_t batch) { return {batch << kCreditBits}; }
  constexpr PlaceUse again(uint32_t batch) const {
    return {first(batch).word | (credits() < kMostCredits ? credits() + 1 : credits())};
  }
  constexpr PlaceUse passed() const { return {word - 1}; }

  constexpr uint32_t credits() const { return word & kMostCredits; }
  constexpr uint32_t age(uint32_t batch) const {
    return (first(batch).word - (word - credits())) >> kCreditBits;
  }
  constexpr bool is_pinned(uint32_t batch) const { return age(batch) <= kBatchesAhead; }
};

/// What it takes to bring a shard's rows into being.
struct RowOrigin {
  uint64_t seed;
  uint32_t first_slot;
  int table;
  int64_t row_begin;
  float bound;

  constexpr float value(uint32_t slot, int column) const {
    return initial_embedding(seed, table, row_begin + (slot - first_slot), column, bound);
  }
};

/// One for each shard, in order of slot.
std::vector<RowOrigin> origins_of(const ModelSpec& spec, const ShardGroup& group, uint64_t seed);

constexpr const RowOrigin& origin_of(uint32_t slot, const RowOrigin* origins, int count) {
  while (origins[count - 1].first_slot > slot) --count;
  return origins[count - 1];
}

/// The fewest places with which the hand always finds one that no batch in flight needs.
int64_t least_hot_rows(const ModelSpec& spec, const std::vector<Shard>& shards, int64_t samples);

}  // namespace mlbench::dlrm
