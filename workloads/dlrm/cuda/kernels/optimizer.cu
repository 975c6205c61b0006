#include "workloads/dlrm/cuda/kernels/dense_step.cuh"

namespace mlbench::dlrm::gpu {
namespace {

template <bool kAdagrad, typename Gradient>
__global__ void optimize_kernel(DenseArrays arrays, const Gradient* all_gradients, int64_t begin,
                                int64_t end, const float* rate, double* loss) {
  const int64_t at = begin + global_thread() * 4;
  if (at >= end) return;
  FourParameters<kAdagrad>::read(arrays, at)
      .update(arrays, at, load<4>(all_gradients + at), *rate, loss);
}

__global__ void narrow_kernel(const float* values, bf16* rounded, int64_t count) {
  const int64_t at = global_thread() * 4;
  if (at >= count) return;
  const auto loaded = load<4>(values + at);
  const float four[4] = {loaded[0], loaded[1], loaded[2], loaded[3]};
  store(rounded + at, four);
}

}  // namespace

void optimize(const DenseArrays& arrays, int64_t begin, int64_t end, const float* rate,
              double* loss, cudaStream_t stream) {
  const auto launch = [&]<typename T>(const T* gradients) {
    const auto kernel =
        arrays.state != nullptr ? optimize_kernel<true, T> : optimize_kernel<false, T>;
    kernel<<<blocks_for((end - begin) / 4), kBlockThreads, 0, stream>>>(arrays, gradients, begin,
                                                                        end, rate, loss);
  };
  if (arrays.bf16_gradients != nullptr) {
    launch(reinterpret_cast<const bf16*>(arrays.bf16_gradients));
  } else {
    launch(arrays.gradients);
  }
  cuda::check(cudaGetLastError());
}

void narrow(const float* values, uint16_t* rounded, int64_t count, cudaStream_t stream) {
  narrow_kernel<<<blocks_for(count / 4), kBlockThreads, 0, stream>>>(
      values, reinterpret_cast<bf16*>(rounded), count);
  cuda::check(cudaGetLastError());
}

}  // namespace mlbench::dlrm::gpu
