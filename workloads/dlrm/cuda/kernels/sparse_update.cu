// Most rows are looked up once or twice in a batch, but a few are looked up thousands of times. A
// run is all the lookups of one row, and a span is 32 consecutive sorted lookups. The first kernel
// sums each span that lies within one run, so the whole GPU shares the work of the long runs. The
// second kernel gives each run to one group of threads. Neither uses atomics.
//
// One row can get half of a table's lookups. Adding up its thousands of span sums would keep one
// group busy long after the others have finished. So in the first kernel, a thread block whose
// spans all lie in one run also adds up their sums, and stores the total in place of its first
// span's sum.

#include "workloads/dlrm/cuda/kernels/adagrad.cuh"
#include "workloads/dlrm/cuda/kernels/row_slice.cuh"
#include "workloads/dlrm/cuda/kernels/sparse_update.h"
#include "workloads/dlrm/model/routing.h"

namespace mlbench::dlrm::gpu {
namespace {

constexpr int kSpan = 32;

/// Applies a row's summed gradient. begin() starts loading the row, so that the loads overlap with
/// the summing.
template <bool kAdagrad>
struct Optimize {
  Rows rows;
  const float* rate;

  struct Loaded {
    uint32_t position;
    Slice<float> weights;
    Slice<float> squares;
  };

  __device__ Loaded begin(uint32_t slot) const {
    const auto position = static_cast<uint32_t>(rows.position_of(slot));
    return {position,
            {rows.weights, position},
            kAdagrad ? Slice<float>(rows.state, position) : Slice<float>()};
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
    weights.store_to(rows.weights, loaded.position);
    if (kAdagrad) squares.store_to(rows.state, loaded.position);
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
  const int spans = *lookups.count / kSpan;
  const int block_spans = blockDim.y;
  const auto in_one_run = [&](int first_span, int end_span) {
    if (end_span > spans) return false;
    const uint32_t slot = lookups.slots[first_span * kSpan];
    return slot != kNoSlot && slot == lookups.slots[end_span * kSpan - 1];
  };
  for (int first = blockIdx.x * block_spans; first < spans; first += gridDim.x * block_spans) {
    const int span = first + threadIdx.y;
    const bool whole_block = in_one_run(first, first + block_spans);
    SliceSum sum;
    if (in_one_run(span, span + 1)) {
      sum.add_rows<8>(gradients, span * kSpan, (span + 1) * kSpan,
                      [&](int i) { return int64_t{lookups.vectors[i]}; });
      sum.store_to(span_sums, span);
    }
    if (!whole_block) continue;
    __syncthreads();
    if (threadIdx.y > 0) continue;
    sum.add_rows(span_sums, first + 1, first + block_spans, [](int i) { return int64_t{i}; });
    sum.store_to(span_sums, first);
  }
}

/// Adds one row's partial sums [span, end) from sum_spans_kernel() to `sum`, with two loads in
/// flight.
__device__ void add_spans(SliceSum& sum, const float* span_sums, int span, int end) {
  const int block_spans = kBlockThreads / blockDim.x;  // As in sum_spans_kernel().
  const auto take = [&] {
    if (span >= end) return Slice<float>();
    const Slice<float> slice(span_sums, span);
    span += span + block_spans <= end && span % block_spans == 0 ? block_spans : 1;
    return slice;
  };
  while (span < end) {
    const Slice<float> first = take();
    const Slice<float> second = take();
    sum.add(first);
    sum.add(second);
  }
}

/// The sorted lookups [begin, end) of one row.
struct Run {
  int begin = 0;
  int end = 0;
};

template <typename T, typename Use>
__global__ void __launch_bounds__(kBlockThreads, 4)
    finish_runs_kernel(SortedLookups lookups, const T* __restrict__ gradients,
                       const float* __restrict__ span_sums, Use use) {
  const int runs = *lookups.run_count;
  const auto vector_at = [&](int i) { return int64_t{lookups.vectors[i]}; };
  const auto run_at = [&](int run) {
    if (run >= runs) return Run();
    return Run{lookups.run_starts[run],
               *(run + 1 < runs ? lookups.run_starts + run + 1 : lookups.count)};
  };
  const auto slot_of = [&](Run run) { return run.end > 0 ? lookups.slots[run.begin] : kNoSlot; };

  // The next run's bounds and slot are loaded while the current row's weights load.
  int run = row_of_thread();
  Run next = run_at(run);
  for (uint32_t slot = slot_of(next); slot != kNoSlot;) {
    auto [begin, end] = next;
    next = run_at(run += gridDim.x * blockDim.y);
    const auto loaded = use.begin(slot);
    slot = slot_of(next);

    SliceSum sum;
    const int first_span = (begin + kSpan - 1) / kSpan;
    const int end_span = end / kSpan;
    if (first_span < end_span) {
      sum.add_rows(gradients, begin, first_span * kSpan, vector_at);
      add_spans(sum, span_sums, first_span, end_span);
      begin = end_span * kSpan;
    }
    sum.add_rows(gradients, begin, end, vector_at);
    use.finish(loaded, sum);
  }
}

}  // namespace

SparseUpdate::SparseUpdate(int64_t capacity, int64_t usual, int dim)
    : usual_(usual), dim_(dim), span_sums_(capacity / kSpan * dim) {}

template <typename Use>
void SparseUpdate::run(const SortedLookups& lookups, const cuda::Matrix& gradients, Use use,
                       cudaStream_t stream) const {
  // Only the GPU knows the number of distinct rows, so the grid is sized by the lookups. With real
  // data, each group of threads then takes about two rows.
  constexpr int kLookupsPerGroup = 8;
  if (usual_ == 0) return;
  const dim3 block = row_block(dim_);
  with_element_type(gradients.element, [&]<typename T>(T) {
    const auto* vectors = static_cast<const T*>(gradients.data);
    sum_spans_kernel<<<blocks_for(usual_, block.y * kSpan), block, 0, stream>>>(lookups, vectors,
                                                                                span_sums_.data());
    // A block waits for its row with the most lookups, so smaller blocks leave fewer threads idle.
    const dim3 small(block.x, blocks_for(block.y, 2));
    finish_runs_kernel<<<blocks_for(usual_, small.y * kLookupsPerGroup), small, 0, stream>>>(
        lookups, vectors, span_sums_.data(), use);
  });
}

void SparseUpdate::optimize(const SortedLookups& lookups, const cuda::Matrix& gradients,
                            const Rows& rows, const float* rate, cudaStream_t stream) const {
  if (rows.state != nullptr) {
    run(lookups, gradients, Optimize<true>{rows, rate}, stream);
  } else {
    run(lookups, gradients, Optimize<false>{rows, rate}, stream);
  }
}

void SparseUpdate::store_sums(const SortedLookups& lookups, const cuda::Matrix& gradients,
                              float* sums, cudaStream_t stream) const {
  run(lookups, gradients, StoreSum{sums}, stream);
}

}  // namespace mlbench::dlrm::gpu
