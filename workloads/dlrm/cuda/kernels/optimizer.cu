#include <math_constants.h>

#include "workloads/dlrm/cuda/kernels/adagrad.cuh"
#include "workloads/dlrm/cuda/kernels/optimizer.h"
#include "workloads/dlrm/cuda/kernels/vectors.cuh"

namespace mlbench::dlrm::gpu {
namespace {

template <bool kAdagrad>
__global__ void optimize_kernel(DenseArrays arrays, int64_t begin, int64_t end, const float* rate,
                                double* loss) {
  const int64_t at = begin + global_thread() * 4;
  if (at >= end) return;
  const auto old_weights = load<4>(arrays.weights + at);
  const auto old_state = kAdagrad ? load<4>(arrays.state + at) : Pack<float, 4>{};
  const auto gradients = load<4>(arrays.gradients + at);
  float weights[4];
  float state[4];
  bool finite = true;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    weights[i] = old_weights[i];
    state[i] = old_state[i];
    if (kAdagrad) {
      adagrad_step(weights[i], state[i], gradients[i], *rate);
    } else {
      weights[i] -= *rate * gradients[i];
    }
    finite &= isfinite(weights[i]);
  }
  store(arrays.weights + at, weights);
  if (kAdagrad) store(arrays.state + at, state);
  if (arrays.bf16_weights != nullptr)
    store(reinterpret_cast<bf16*>(arrays.bf16_weights) + at, weights);
  if (!finite) atomicAdd(loss, CUDART_NAN);
}

}  // namespace

void optimize(const DenseArrays& arrays, int64_t begin, int64_t end, const float* rate,
              double* loss, cudaStream_t stream) {
  const auto kernel = arrays.state != nullptr ? optimize_kernel<true> : optimize_kernel<false>;
  kernel<<<blocks_for((end - begin) / 4), kBlockThreads, 0, stream>>>(arrays, begin, end, rate,
                                                                      loss);
  cuda::check(cudaGetLastError());
}

}  // namespace mlbench::dlrm::gpu
