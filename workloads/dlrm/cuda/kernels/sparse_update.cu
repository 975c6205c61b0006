// Most rows are looked up once or twice in a batch and a few by thousands of samples. So a first
// kernel sums every span of 32 sorted lookups that lies within one run, which spreads the hot rows
// over the whole GPU, and a second gives each run to one group of threads. No sum uses atomics.

#include "workloads/dlrm/cuda/kernels/adagrad.cuh"
#include "workloads/dlrm/cuda/kernels/row_slice.cuh"
#include "workloads/dlrm/cuda/kernels/sparse_update.h"

namespace mlbench::dlrm::gpu {
namespace {

constexpr int kSpan = 32;

/// A use first starts whatever loads it needs, so that they overlap with the summing.
template <bool kAdagrad>
struct Optimize {
  Rows rows;
  const float* rate;

  struct Loaded {
    uint32_t place;
    Slice<float> weights;
    Slice<float> squares;
  };

  __device__ Loaded begin(uint32_t slot) const {
    const auto place = static_cast<uint32_t>(rows.place_of(slot));
    return {
        place, {rows.weights, place}, kAdagrad ? Slice<float>(rows.state, place) : Slice<float>()};
  }

  __device__ void finish(const Loaded& loaded, const SliceSum& gradient) const {
    const float step = *rate;
    SliceSum weights;
    SliceSum squares;
    weights.add(loaded.weights);
    squares.add(loaded.squares);
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      float& weight = weights.halves[i / 4][i % 4];
      if (kAdagrad) {
        adagrad_step(weight, squares.halves[i / 4][i % 4], gradient.halves[i / 4][i % 4], step);
      } else {
        weight -= step * gradient.halves[i / 4][i % 4];
      }
    }
    weights.store_to(rows.weights, loaded.place);
    if (kAdagrad) squares.store_to(rows.state, loaded.place);
  }
};

struct StoreSum {
  float* sums;

  __device__ uint32_t begin(uint32_t slot) const { return slot; }
  __device__ void finish(uint32_t slot, const SliceSum& gradient) const {
    gradient.store_to(sums, slot);
  }
};

template <typename T>
__global__ void sum_spans_kernel(SortedLookups lookups, const T* __restrict__ gradients,
                                 float* span_sums) {
  const int span = row_of_thread();
  if (span >= lookups.count / kSpan) return;
  const int begin = span * kSpan;
  const uint32_t slot = lookups.slots[begin];
  if (slot == kNoSlot || slot != lookups.slots[begin + kSpan - 1]) return;
  SliceSum sum;
  sum.add_rows<8>(gradients, begin, begin + kSpan,
                  [&](int i) { return int64_t{lookups.vectors[i]}; });
  sum.store_to(span_sums, span);
}

template <typename T, typename Use>
__global__ void __launch_bounds__(kBlockThreads, 4)
    finish_runs_kernel(SortedLookups lookups, const T* __restrict__ gradients,
                       const float* __restrict__ span_sums, Use use) {
  const int runs = *lookups.run_count;
  const auto vector_at = [&](int i) { return int64_t{lookups.vectors[i]}; };
  for (int run = row_of_thread(); run < runs; run += gridDim.x * blockDim.y) {
    int begin = lookups.run_starts[run];
    const int end = run + 1 < runs ? lookups.run_starts[run + 1] : lookups.count;
    const uint32_t slot = lookups.slots[begin];
    if (slot == kNoSlot) return;
    const auto loaded = use.begin(slot);

    SliceSum sum;
    const int first_span = (begin + kSpan - 1) / kSpan;
    const int end_span = end / kSpan;
    if (first_span < end_span) {
      sum.add_rows(gradients, begin, first_span * kSpan, vector_at);
      sum.add_rows<2>(span_sums, first_span, end_span, [](int span) { return int64_t{span}; });
      begin = end_span * kSpan;
    }
    sum.add_rows(gradients, begin, end, vector_at);
    use.finish(loaded, sum);
  }
}

}  // namespace

SparseUpdate::SparseUpdate(const SortedLookups& lookups, int dim)
    : lookups_(lookups), dim_(dim), span_sums_(int64_t{lookups.count} / kSpan * dim) {}

template <typename Use>
void SparseUpdate::run(const cuda::Matrix& gradients, Use use, cudaStream_t stream) const {
  // The number of runs is known only on the GPU. Real data have more lookups than this for each.
  constexpr int kLookupsPerRun = 3;
  if (lookups_.count == 0) return;
  const dim3 block = row_block(dim_);
  with_element_type(gradients.element, [&]<typename T>(T) {
    const auto* vectors = static_cast<const T*>(gradients.data);
    sum_spans_kernel<<<blocks_for(lookups_.count, block.y * kSpan), block, 0, stream>>>(
        lookups_, vectors, span_sums_.data());
    finish_runs_kernel<<<blocks_for(lookups_.count, block.y * kLookupsPerRun), block, 0, stream>>>(
        lookups_, vectors, span_sums_.data(), use);
  });
}

void SparseUpdate::optimize(const cuda::Matrix& gradients, const Rows& rows, const float* rate,
                            cudaStream_t stream) const {
  if (rows.state != nullptr) {
    run(gradients, Optimize<true>{rows, rate}, stream);
  } else {
    run(gradients, Optimize<false>{rows, rate}, stream);
  }
}

void SparseUpdate::store_sums(const cuda::Matrix& gradients, float* sums,
                              cudaStream_t stream) const {
  run(gradients, StoreSum{sums}, stream);
}

}  // namespace mlbench::dlrm::gpu
