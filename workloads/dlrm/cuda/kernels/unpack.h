#pragma once

#include "workloads/common/cuda/matrix.h"
#include "workloads/dlrm/data/dataset.h"
#include "workloads/dlrm/model/routing.h"

namespace mlbench::dlrm::gpu {

/// One column of one matrix of slots.
struct SlotColumn {
  KeyColumn key;
  uint32_t* first;  ///< Its place for sample 0.
  int stride;
};

/// What the loss needs to know of a sample. A place of a short batch that has none weighs nothing.
struct Target {
  float label;
  float weight;  ///< Its share of the mean over the global batch.
};

/// Where a step's graph finds its inputs.
struct StepInputs {
  cuda::Matrix features;
  Target* targets;
  float* rate;
};

/// Splits a batch's records, which are on the GPU, into dense features, targets and slots, and
/// leaves the learning rate beside them.
void unpack(const Batch& batch, int record_words, float rate, const StepInputs& inputs,
            const cuda::Buffer<SlotColumn>& columns, cudaStream_t stream);

}  // namespace mlbench::dlrm::gpu
