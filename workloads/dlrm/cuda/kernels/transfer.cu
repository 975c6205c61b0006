#include "workloads/dlrm/cuda/kernels/row_slice.cuh"
#include "workloads/dlrm/cuda/kernels/transfer.h"

namespace mlbench::dlrm::gpu {
namespace {

template <typename T, bool kGather>
__global__ void transfer_kernel(const VectorRoute* routes, int samples, int x0_vectors, T* x0) {
  const int64_t sample = row_of_thread();
  const VectorRoute route = routes[blockIdx.y];
  if (sample >= samples) return;
  const int64_t in_x0 = sample * x0_vectors + route.x0_vector;
  const auto in_buffer = [&](const VectorRoute& one) {
    return sample * one.buffer_vectors + one.buffer_vector;
  };

  SliceSum sum;
  if (!kGather) {
    sum.add(Slice<T>(x0, in_x0));
    sum.store_to(static_cast<T*>(route.buffer), in_buffer(route));
  } else if (route.first_of_table) {
    for (unsigned i = blockIdx.y; i < gridDim.y && routes[i].x0_vector == route.x0_vector; ++i) {
      sum.add(Slice<T>(static_cast<const T*>(routes[i].buffer), in_buffer(routes[i])));
    }
    sum.store_to(x0, in_x0);
  }
}

template <bool kGather>
void transfer(const cuda::Buffer<VectorRoute>& routes, int dim, const cuda::Matrix& x0,
              cudaStream_t stream) {
  if (routes.size() == 0) return;
  const dim3 block = row_block(dim);
  const dim3 grid(blocks_for(x0.rows, block.y), routes.size());
  with_element_type(x0.element, [&]<typename T>(T) {
    transfer_kernel<T, kGather><<<grid, block, 0, stream>>>(routes.data(), x0.rows, x0.stride / dim,
                                                            static_cast<T*>(x0.data));
  });
}

}  // namespace

void gather_pooled(const cuda::Buffer<VectorRoute>& routes, int dim, const cuda::Matrix& x0,
                   cudaStream_t stream) {
  transfer<true>(routes, dim, x0, stream);
}

void scatter_gradients(const cuda::Buffer<VectorRoute>& routes, int dim,
                       const cuda::Matrix& x0_gradient, cudaStream_t stream) {
  transfer<false>(routes, dim, x0_gradient, stream);
}

}  // namespace mlbench::dlrm::gpu
