#include "workloads/common/cuda/visible_gpus.h"

#include <array>

#include "workloads/common/cuda/runtime.h"

namespace mlbench::cuda {

VisibleGpus list_visible_gpus() {
  int count = 0;
  if (const cudaError_t result = cudaGetDeviceCount(&count); result != cudaSuccess) {
    int driver = 0;
    cudaDriverGetVersion(&driver);
    return {.why_none = driver == 0 ? "there is no NVIDIA driver" : cudaGetErrorString(result)};
  }
  VisibleGpus gpus;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    std::array<char, 32> address{};
    check(cudaDeviceGetPCIBusId(address.data(), address.size(), ordinal));
    gpus.addresses.push_back(to_lower(address.data()));
  }
  return gpus;
}

}  // namespace mlbench::cuda
