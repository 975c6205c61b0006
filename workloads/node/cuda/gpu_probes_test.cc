#include "workloads/node/cuda/gpu_probes.h"

#include "workloads/common/cuda/runtime.h"
#include "workloads/common/testing.h"
#include "workloads/node/testing.h"

namespace mlbench::node {
namespace {

void flip(std::byte* byte) {
  std::byte value{};
  cuda::check(cudaMemcpy(&value, byte, 1, cudaMemcpyDefault));
  value ^= std::byte{1};
  cuda::check(cudaMemcpy(byte, &value, 1, cudaMemcpyDefault));
  cuda::check(cudaDeviceSynchronize());
}

TEST(GpuProbes, EachIsVerified) {
  RecordedCheck check;
  const GpuSurvey survey = survey_gpus(*check);
  if (survey.own.empty()) GTEST_SKIP() << "no CUDA device";
  for (const int matrix_size : {1000, 67}) {
    Device gpu = open_gpu(*check, survey.own[0], matrix_size, 0.001);
    EXPECT_EQ(gpu.tests.size(), 4);
    for (node::Test& test : gpu.tests) {
      SCOPED_TRACE(test.name);
      expect_verification(*test.probe, flip);
    }
  }
}

}  // namespace
}  // namespace mlbench::node
