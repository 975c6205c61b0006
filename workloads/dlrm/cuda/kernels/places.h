#pragma once

#include "workloads/common/cuda/runtime.h"
#include "workloads/dlrm/model/hot_rows.h"

namespace mlbench::dlrm::gpu {

/// What model/hot_rows.h describes, on the GPU.
struct Directory {
  uint32_t* entries;  ///< By slot.
  uint32_t* holders;  ///< By place: its slot, or kNoSlot.
  PlaceUse* uses;     ///< By place.
  uint32_t places;
  uint64_t* hand;
};

/// Rows that are to move: the slot and place of each.
struct Moves {
  uint32_t* slots;
  uint32_t* places;
};

struct MoveCounts {
  int hits;
  int leaving;
  int returning;
  int fresh;
};

/// What a batch asks of the tiers. Each list has room for all its distinct rows.
struct Errands {
  MoveCounts* counts;
  Moves leaving;    ///< To the store, to make room.
  Moves returning;  ///< From the store.
  Moves fresh;      ///< Never touched before.
};

/// Gives a place to each row of a batch that has none, and lists the moves that this calls for.
void assign_places(std::span<const uint32_t> slots, uint32_t batch, const Directory& directory,
                   const Errands& errands, cudaStream_t stream);

}  // namespace mlbench::dlrm::gpu
