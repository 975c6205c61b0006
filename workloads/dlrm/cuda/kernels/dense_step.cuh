#pragma once

// The optimiser's step for dense parameters. The portable kernel and the fused update share it, so
// they give the same values.

#include <math_constants.h>

#include "workloads/dlrm/cuda/kernels/adagrad.cuh"
#include "workloads/dlrm/cuda/kernels/optimizer.h"
#include "workloads/dlrm/cuda/kernels/vectors.cuh"

namespace mlbench::dlrm::gpu {

/// Four consecutive dense parameters with their optimiser state.
template <bool kAdagrad>
struct FourParameters {
  Pack<float, 4> old_weights;
  Pack<float, 4> old_state;

  __device__ static FourParameters read(const DenseArrays& arrays, int64_t at) {
    return {load<4>(arrays.weights + at), kAdagrad ? load<4>(arrays.state + at) : Pack<float, 4>{}};
  }

  /// Applies the gradients and stores the results. Sets `loss` to NaN if a weight is not finite.
  template <typename Gradient>
  __device__ void update(const DenseArrays& arrays, int64_t at, const Pack<Gradient, 4>& gradients,
                         float rate, double* loss) const {
    float weights[4];
    float state[4];
    bool finite = true;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      weights[i] = old_weights[i];
      state[i] = old_state[i];
      if (kAdagrad) {
        adagrad_step(weights[i], state[i], gradients[i], rate);
      } else {
        weights[i] -= rate * gradients[i];
      }
      finite &= isfinite(weights[i]);
    }
    store(arrays.weights + at, weights);
    if (kAdagrad) store(arrays.state + at, state);
    if (arrays.bf16_weights != nullptr)
      store(reinterpret_cast<bf16*>(arrays.bf16_weights) + at, weights);
    if (!finite) *loss = CUDART_NAN;
  }
};

}  // namespace mlbench::dlrm::gpu
