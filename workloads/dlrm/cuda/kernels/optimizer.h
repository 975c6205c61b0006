#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace mlbench::dlrm::gpu {

struct DenseArrays {
  float* weights;
  float* state;  ///< Adagrad's; null under SGD.
  const float* gradients;
  uint16_t* bf16_weights;  ///< Kept equal to the weights, rounded. May be null.
};

/// Updates elements [begin, end), both multiples of 4. Makes `loss` NaN if a weight is not finite,
/// because ReLU turns NaN into 0 and could hide it. `rate` is on the GPU.
void optimize(const DenseArrays& arrays, int64_t begin, int64_t end, const float* rate,
              double* loss, cudaStream_t stream);

}  // namespace mlbench::dlrm::gpu
