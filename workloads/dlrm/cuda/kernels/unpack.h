#pragma once

#include "workloads/common/cuda/matrix.h"
#include "workloads/dlrm/data/dataset.h"
#include "workloads/dlrm/model/routing.h"

namespace mlbench::dlrm::gpu {

/// A batch's ids, converted to slots (indices of table rows in this rank's storage) and laid out as
/// [sample][column]. `columns` says how each column's ids map to slots.
struct SlotMatrix {
  uint32_t* slots;
  const ShardKeys* columns;
  int column_count;
};

/// A sample's label and weight in the loss. The padding of a short batch has weight 0.
struct Target {
  float label;
  float weight;  ///< 1 / the number of samples in the global batch.
};

/// The GPU buffers from which a step's graph reads its inputs.
struct StepInputs {
  cuda::Matrix features;
  Target* targets;
  float* rate;
};

/// Splits a batch's records, which are on the GPU, into dense features, targets and the indices of
/// the embedding rows to look up (slots). It also stores the learning rate on the GPU.
void unpack(const Batch& batch, int record_words, float rate, const StepInputs& inputs,
            const SlotMatrix& slots, cudaStream_t stream);

/// Stores only the slots. `rows` is the number of samples that `slots` has room for.
void unpack_slots(const Batch& batch, int record_words, int rows, const SlotMatrix& slots,
                  cudaStream_t stream);

}  // namespace mlbench::dlrm::gpu
