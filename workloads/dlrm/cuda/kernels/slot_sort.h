#pragma once

#include "workloads/common/cuda/runtime.h"
#include "workloads/dlrm/model/routing.h"

namespace mlbench::dlrm::gpu {

/// A batch's lookups in order of slot, on the GPU. A run is the lookups of one slot.
struct SortedLookups {
  int count;
  const uint32_t* slots;    ///< Those that are kNoSlot come last.
  const uint32_t* vectors;  ///< For each, the index of its bag's vector in the pooled matrix.
  const int* run_count;
  const int* run_starts;
};

/// Finds the distinct slots of a group's batches. The sort is stable, so that each row's gradients
/// are always summed in the same order.
class SlotSort {
 public:
  SlotSort(const ShardGroup& group, int samples);

  void sort(const uint32_t* slots, cudaStream_t stream) const;
  SortedLookups result() const;

 private:
  /// With no scratch memory, CUB only says how much it needs.
  size_t sort_pairs(void* scratch, const uint32_t* slots, cudaStream_t stream) const;
  size_t find_runs(void* scratch, cudaStream_t stream) const;

  int count_;
  int bits_;
  cuda::Buffer<uint32_t> vectors_;
  cuda::Buffer<uint32_t> sorted_slots_;
  cuda::Buffer<uint32_t> sorted_vectors_;
  cuda::Buffer<int> run_starts_;
  cuda::Buffer<int> run_count_;
  cuda::Buffer<std::byte> scratch_;
};

}  // namespace mlbench::dlrm::gpu
