// A first kernel marks the batch's rows, so that none of them loses its place, and lists those that
// have none. In a second, a thread for each of those moves the hand on until it wins a place. Which
// row gets which place differs from run to run, but sums are ordered by slot and do not depend on
// it.

#include <cooperative_groups.h>

#include <algorithm>

#include "workloads/dlrm/cuda/kernels/places.h"
#include "workloads/dlrm/cuda/kernels/vectors.cuh"

namespace mlbench::dlrm::gpu {
namespace {

/// Adds one to a counter and returns what it was, with one atomic for all of a warp's callers.
template <typename Count>
__device__ Count take_ticket(Count* counter) {
  const auto callers = cooperative_groups::coalesced_threads();
  Count first = 0;
  if (callers.thread_rank() == 0) first = atomicAdd(counter, Count(callers.size()));
  return callers.shfl(first, 0) + callers.thread_rank();
}

__device__ bool swap(PlaceUse& use, PlaceUse expected, PlaceUse wanted) {
  return atomicCAS(&use.word, expected.word, wanted.word) == expected.word;
}

/// Returns whether this is the batch's first use of a row that has a place.
__device__ bool mark(uint32_t slot, uint32_t batch, const Directory& directory,
                     const Errands& errands) {
  const uint32_t entry = directory.entries[slot];
  if (is_place(entry)) {
    const PlaceUse use = directory.uses[entry];
    return use.age(batch) > 0 && swap(directory.uses[entry], use, use.again(batch));
  }
  if (entry == kAwaitingPlace ||
      atomicCAS(&directory.entries[slot], entry, kAwaitingPlace) != entry)
    return false;
  const bool stored = entry == kInStore;
  const int index = atomicAdd(stored ? &errands.counts->returning : &errands.counts->fresh, 1);
  (stored ? errands.returning : errands.fresh).slots[index] = slot;
  return false;
}

__global__ void mark_kernel(const uint32_t* slots, int count, uint32_t batch, Directory directory,
                            Errands errands) {
  const int64_t index = global_thread();
  const uint32_t slot = index < count ? slots[index] : kNoSlot;
  const int hits = __syncthreads_count(slot != kNoSlot && mark(slot, batch, directory, errands));
  if (threadIdx.x == 0 && hits > 0) atomicAdd(&errands.counts->hits, hits);
}

__device__ uint32_t win_place(uint32_t batch, const Directory& directory) {
  while (true) {
    const auto place = static_cast<uint32_t>(
        take_ticket(reinterpret_cast<unsigned long long*>(directory.hand)) % directory.places);
    // In a small cache the hand comes round again within this kernel, so L1 may be out of date.
    const PlaceUse use{__ldcg(&directory.uses[place].word)};
    if (use.is_pinned(batch)) continue;
    const bool spent = use.credits() == 0;
    if (swap(directory.uses[place], use, spent ? PlaceUse::first(batch) : use.passed()) && spent)
      return place;
  }
}

__global__ void assign_kernel(uint32_t batch, Directory directory, Errands errands) {
  const int returning = errands.counts->returning;
  const int wanted = returning + errands.counts->fresh;
  for (auto i = static_cast<int>(global_thread()); i < wanted; i += gridDim.x * blockDim.x) {
    const Moves moves = i < returning ? errands.returning : errands.fresh;
    const int index = i < returning ? i : i - returning;
    const uint32_t slot = moves.slots[index];
    const uint32_t place = win_place(batch, directory);
    if (const uint32_t holder = directory.holders[place]; holder != kNoSlot) {
      directory.entries[holder] = kInStore;
      const int ticket = take_ticket(&errands.counts->leaving);
      errands.leaving.slots[ticket] = holder;
      errands.leaving.places[ticket] = place;
    }
    directory.holders[place] = slot;
    directory.entries[slot] = moves.places[index] = place;
  }
}

}  // namespace

void assign_places(std::span<const uint32_t> slots, uint32_t batch, const Directory& directory,
                   const Errands& errands, cudaStream_t stream) {
  constexpr unsigned kMostBlocks = 512;
  cuda::check(cudaMemsetAsync(errands.counts, 0, sizeof(MoveCounts), stream));
  if (slots.empty()) return;
  const unsigned blocks = blocks_for(slots.size());
  mark_kernel<<<blocks, kBlockThreads, 0, stream>>>(slots.data(), static_cast<int>(slots.size()),
                                                    batch, directory, errands);
  assign_kernel<<<std::min(blocks, kMostBlocks), kBlockThreads, 0, stream>>>(batch, directory,
                                                                             errands);
  cuda::check(cudaGetLastError());
}

}  // namespace mlbench::dlrm::gpu
