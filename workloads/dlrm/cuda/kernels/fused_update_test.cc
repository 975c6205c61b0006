#include "workloads/dlrm/cuda/kernels/fused_update.h"

#include <gtest/gtest.h>

#include <cmath>
#include <deque>
#include <random>

#include "workloads/common/bf16.h"
#include "workloads/common/cuda/device.h"
#include "workloads/common/cuda/gemm.h"
#include "workloads/dlrm/model/dense_layout.h"

namespace mlbench::dlrm::gpu {
namespace {

/// Compares the fused update with cuBLASLt followed by the portable optimiser. The operands are
/// small integers, so every gradient is exact in any order, and the results must agree to the bit.
/// The test's parameter is the number of samples.
class FusedUpdateTest : public testing::TestWithParam<int> {
 protected:
  struct Result {
    std::vector<float> weights;
    std::vector<float> state;
    std::vector<uint16_t> bf16_weights;
    double loss;

    bool operator==(const Result&) const = default;
  };

  void SetUp() override {
    if (cuda::device_count() == 0) GTEST_SKIP() << "no CUDA device";
    if (!FusedUpdate::is_available(Element::kBf16)) GTEST_SKIP() << "the kernel is for Hopper";
    // The sizes cover less than a tile, whole tiles, and partial tiles in either direction.
    for (const auto& [outputs, inputs] :
         {std::pair(8, 16), {512, 256}, {136, 1160}, {904, 72}, {264, 392}}) {
      layers_.push_back({random_matrix(outputs), random_matrix(inputs), std::ssize(weights_)});
      weights_.resize(weights_.size() + padded_size(int64_t{outputs} * inputs));
      for (int64_t i = 0; i < int64_t{outputs} * inputs; ++i)
        weights_[layers_.back().weight + i] = generator_() % 100 / 64.0F;
    }
  }

  cuda::Matrix random_matrix(int columns) {
    std::vector<uint16_t> values(size_t{1} * GetParam() * columns);
    for (uint16_t& value : values) value = to_bf16(generator_() % 3 - 1.0F);
    return {operands_.emplace_back(values).data(), Element::kBf16, GetParam(), columns, columns};
  }

  /// Takes two steps. With `share` 0 it uses the portable kernels, and otherwise the fused one.
  Result train(bool adagrad, double share) {
    const cuda::Buffer<float> weights(weights_);
    const cuda::Buffer<float> state(adagrad ? weights.size() : 0);
    const cuda::Buffer<float> gradients(weights.size());
    const cuda::Buffer<uint16_t> bf16_weights(weights.size());
    const cuda::Buffer<float> rate(std::vector{0.01F});
    const cuda::Buffer<double> loss(1);
    const DenseArrays arrays{weights.data(), state.data(), gradients.data(), nullptr,
                             bf16_weights.data()};
    const FusedUpdate fused(layers_);
    cuda::Gemm gemm;
    for (int step = 0; step < 2; ++step) {
      if (share > 0) {
        fused.run(arrays, rate.data(), loss.data(), share, nullptr);
        continue;
      }
      for (const auto& [gradient, input, weight] : layers_) {
        gemm.multiply(gradient.transpose(), input,
                      {gradients.data() + weight, Element::kFp32, gradient.columns, input.columns,
                       input.columns},
                      nullptr);
      }
      optimize(arrays, 0, weights.size(), rate.data(), loss.data(), nullptr);
    }
    return {weights.to_host(), state.to_host(), bf16_weights.to_host(), loss.to_host()[0]};
  }

  std::minstd_rand generator_{1};
  std::deque<cuda::Buffer<uint16_t>> operands_;
  std::vector<FusedUpdate::Layer> layers_;
  std::vector<float> weights_;
};

TEST_P(FusedUpdateTest, GivesWhatThePortableKernelsGive) {
  for (const bool adagrad : {true, false}) {
    const Result expected = train(adagrad, 0);
    ASSERT_NE(expected.weights, weights_);
    // With the smaller share, each pair of blocks takes several tiles.
    for (const double share : {1.0, 0.05})
      EXPECT_TRUE(train(adagrad, share) == expected)
          << "Adagrad " << adagrad << ", share " << share;
  }
}

TEST_P(FusedUpdateTest, AWeightThatIsNotFiniteShowsInTheLoss) {
  weights_[layers_.back().weight + 100'000] = INFINITY;
  EXPECT_TRUE(std::isnan(train(true, 1).loss));
}

INSTANTIATE_TEST_SUITE_P(Samples, FusedUpdateTest, testing::Values(1, 64, 1001));

}  // namespace
}  // namespace mlbench::dlrm::gpu
