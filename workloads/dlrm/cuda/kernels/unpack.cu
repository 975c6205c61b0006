// Unpacks a batch's records. Each thread converts one column of ids to row indices for several
// samples, so that it loads the column's mapping (ShardKeys) only once.

#include "workloads/dlrm/cuda/kernels/unpack.h"
#include "workloads/dlrm/cuda/kernels/vectors.cuh"
#include "workloads/dlrm/model/dense_layout.h"

namespace mlbench::dlrm::gpu {
namespace {

constexpr int kSamplesPerBlock = 8;

/// Reads one word of a record. The padding of a short batch reads as zeros.
struct RecordWords {
  Batch batch;
  int words;

  __device__ int32_t operator()(int sample, int word) const {
    return sample < batch.samples ? batch.records[int64_t{sample} * words + word] : 0;
  }
};

__device__ void store_slots(const RecordWords& word_of, int rows, const SlotMatrix& matrix) {
  const int first = blockIdx.x * kSamplesPerBlock;
  for (int index = threadIdx.x; index < matrix.column_count; index += blockDim.x) {
    ShardKeys column = matrix.columns[index];
    // The tables that are looked up locally are never split among ranks, so the modulus is always
    // 1. Setting it here lets the compiler drop a division.
    column.modulus = 1;
    uint32_t ids[kSamplesPerBlock];
#pragma unroll
    for (int i = 0; i < kSamplesPerBlock; ++i) ids[i] = word_of(first + i, column.first_word);
#pragma unroll
    for (int i = 0; i < kSamplesPerBlock; ++i) {
      const int64_t sample = first + i;
      if (sample >= rows) break;
      matrix.slots[sample * matrix.column_count + index] =
          sample < word_of.batch.samples ? column.slot_of(ids[i]) : kNoSlot;
    }
  }
}

__global__ void unpack_slots_kernel(RecordWords word_of, int rows, SlotMatrix matrix) {
  store_slots(word_of, rows, matrix);
}

template <typename T>
__global__ void unpack_kernel(RecordWords word_of, float rate, StepInputs inputs,
                              SlotMatrix matrix) {
  const auto& [features, targets, rate_on_gpu] = inputs;
  if (global_thread() == 0) *rate_on_gpu = rate;
  store_slots(word_of, features.rows, matrix);

  const Batch& batch = word_of.batch;
  const int first = blockIdx.x * kSamplesPerBlock;
  const int sample = first + threadIdx.x / kPaddedFeatures;
  const int feature = threadIdx.x % kPaddedFeatures;
  if (sample >= min(first + kSamplesPerBlock, features.rows)) return;
  if (feature < kDenseFeatures) {
    *element_at<T>(features, sample, feature) =
        static_cast<T>(__int_as_float(word_of(sample, 1 + feature)));
  } else if (feature == kDenseFeatures) {
    targets[sample] = {static_cast<float>(word_of(sample, 0)),
                       sample < batch.samples ? 1.0F / batch.global_samples : 0};
  }
}

}  // namespace

void unpack(const Batch& batch, int record_words, float rate, const StepInputs& inputs,
            const SlotMatrix& slots, cudaStream_t stream) {
  with_element_type(inputs.features.element, [&]<typename T>(T) {
    unpack_kernel<T>
        <<<blocks_for(inputs.features.rows, kSamplesPerBlock), kBlockThreads, 0, stream>>>(
            {batch, record_words}, rate, inputs, slots);
  });
}

void unpack_slots(const Batch& batch, int record_words, int rows, const SlotMatrix& slots,
                  cudaStream_t stream) {
  unpack_slots_kernel<<<blocks_for(rows, kSamplesPerBlock), kBlockThreads, 0, stream>>>(
      {batch, record_words}, rows, slots);
  cuda::check(cudaGetLastError());
}

}  // namespace mlbench::dlrm::gpu
