#include "workloads/dlrm/cuda/kernels/column_sums.h"
#include "workloads/dlrm/cuda/kernels/vectors.cuh"

namespace mlbench::dlrm::gpu {
namespace {

constexpr int kColumns = 32;
constexpr int kRowLanes = kBlockThreads / kColumns;

__global__ void finish_sums_kernel(const PartialSums* all) {
  __shared__ float by_lane[kRowLanes][kColumns];
  const PartialSums sums = all[blockIdx.y];
  const int column = blockIdx.x * kColumns + threadIdx.x;
  float sum = 0;
  if (column < sums.columns) {
#pragma unroll 8
    for (int row = threadIdx.y; row < sums.count; row += kRowLanes)
      sum += sums.partials[int64_t{row} * sums.columns + column];
  }
  by_lane[threadIdx.y][threadIdx.x] = sum;
  __syncthreads();
  if (threadIdx.y != 0 || column >= sums.columns) return;
  for (int lane = 1; lane < kRowLanes; ++lane) sum += by_lane[lane][threadIdx.x];
  sums.total[column] = sum;
}

}  // namespace

void finish_sums(const cuda::Buffer<PartialSums>& sums, int widest, cudaStream_t stream) {
  finish_sums_kernel<<<dim3(blocks_for(widest, kColumns), sums.size()), dim3(kColumns, kRowLanes),
                       0, stream>>>(sums.data());
  cuda::check(cudaGetLastError());
}

}  // namespace mlbench::dlrm::gpu
