#include "workloads/dlrm/cuda/kernels/sparse_update.h"

#include <gtest/gtest.h>

#include <cmath>

#include "workloads/common/cuda/device.h"
#include "workloads/dlrm/cuda/kernels/initialize.h"
#include "workloads/dlrm/cuda/kernels/pool.h"
#include "workloads/dlrm/model/dense_layout.h"
#include "workloads/dlrm/model/random.h"

namespace mlbench::dlrm::gpu {
namespace {

TEST(SparseUpdate, ReachesRowsBeyondFourBillionValues) {
  if (cuda::device_count() == 0) GTEST_SKIP() << "no CUDA device";
  constexpr int kDim = 128;
  constexpr uint32_t kRow = (1U << 25) + 5;
  const ModelSpec spec{.tables = {{kRow + 1, 2}}, .dim = kDim};
  size_t free = 0;
  size_t total = 0;
  cuda::check(cudaMemGetInfo(&free, &total));
  if (free < 36e9) GTEST_SKIP() << "it takes 36 GB of free GPU memory";

  const ShardGroup group = Routing(spec, *plan_shards(spec.tables, {})).owners[0];
  const cuda::Buffer<float> rows(group.slots * kDim);
  const cuda::Buffer<float> state(rows.size());
  const cuda::Buffer<Bag> bags(group.bags);
  const cuda::Buffer<uint32_t> slots(std::vector{kRow, kRow});
  const cuda::Buffer<float> values(int64_t{2} * kDim);
  const cuda::Matrix pooled{values.data(), cuda::Element::kFp32, 1, 2 * kDim, 2 * kDim};
  const SlotSort sort(group, 1);

  // The pooled vector serves as its own gradient, so the first step moves each weight toward zero.
  constexpr float kRate = 0.5;
  initialize_rows(spec, group, 1, rows.data(), nullptr);
  pool({rows.data()}, kDim, slots.data(), 2, bags, pooled, nullptr);
  sort.sort(slots.data(), nullptr);
  const SparseUpdate update(sort.result(), kDim);
  const cuda::Buffer<float> rate(std::vector{kRate});
  update.optimize(pooled, {rows.data(), state.data()}, rate.data(), nullptr);
  pool({rows.data()}, kDim, slots.data(), 2, bags, pooled, nullptr);

  const std::vector<float> actual = values.to_host();
  for (int column = 0; column < kDim; ++column) {
    const double weight = initial_embedding(1, 0, kRow, column, table_bound(spec, 0));
    const double gradient = 4 * weight;
    EXPECT_NEAR(actual[kDim + column],
                2 * (weight - kRate * gradient / (std::abs(gradient) + 1e-8)), 1e-5);
  }
}

}  // namespace
}  // namespace mlbench::dlrm::gpu
