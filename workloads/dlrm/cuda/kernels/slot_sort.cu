#include <thrust/iterator/counting_iterator.h>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_select.cuh>

#include <algorithm>
#include <bit>

#include "workloads/dlrm/cuda/kernels/slot_sort.h"

namespace mlbench::dlrm::gpu {
namespace {

using mlbench::cuda::Buffer;
using mlbench::cuda::check;

struct StartsRun {
  const uint32_t* slots;
  __device__ bool operator()(int index) const {
    return index == 0 || slots[index] != slots[index - 1];
  }
};

std::vector<uint32_t> vector_of_each_lookup(const ShardGroup& group, int samples) {
  std::vector<uint32_t> vectors;
  for (int sample = 0; sample < samples; ++sample) {
    for (const KeyColumn& column : group.columns)
      vectors.push_back(sample * group.vectors + column.vector);
  }
  return vectors;
}

}  // namespace

SlotSort::SlotSort(const ShardGroup& group, int samples)
    : count_(samples * static_cast<int>(group.columns.size())),
      // In this many bits kNoSlot is still larger than every slot.
      bits_(static_cast<int>(std::bit_width(static_cast<uint64_t>(group.slots)))),
      vectors_(vector_of_each_lookup(group, samples)),
      sorted_slots_(count_),
      sorted_vectors_(count_),
      run_starts_(count_),
      run_count_(1) {
  if (count_ == 0) return;
  scratch_ = Buffer<std::byte>(
      std::max(sort_pairs(nullptr, nullptr, nullptr), find_runs(nullptr, nullptr)));
}

void SlotSort::sort(const uint32_t* slots, cudaStream_t stream) const {
  if (count_ == 0) return;
  sort_pairs(scratch_.data(), slots, stream);
  find_runs(scratch_.data(), stream);
}

SortedLookups SlotSort::result() const {
  return {count_, sorted_slots_.data(), sorted_vectors_.data(), run_count_.data(),
          run_starts_.data()};
}

size_t SlotSort::sort_pairs(void* scratch, const uint32_t* slots, cudaStream_t stream) const {
  size_t bytes = scratch_.bytes();
  check(cub::DeviceRadixSort::SortPairs(scratch, bytes, slots, sorted_slots_.data(),
                                        vectors_.data(), sorted_vectors_.data(), count_, 0, bits_,
                                        stream));
  return bytes;
}

size_t SlotSort::find_runs(void* scratch, cudaStream_t stream) const {
  size_t bytes = scratch_.bytes();
  check(cub::DeviceSelect::If(scratch, bytes, thrust::counting_iterator<int>(0), run_starts_.data(),
                              run_count_.data(), count_, StartsRun{sorted_slots_.data()}, stream));
  return bytes;
}

}  // namespace mlbench::dlrm::gpu
