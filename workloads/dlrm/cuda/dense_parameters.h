#pragma once

#include "workloads/common/cuda/collectives.h"
#include "workloads/common/cuda/matrix.h"
#include "workloads/dlrm/cuda/schedule.h"
#include "workloads/dlrm/model/dense_layout.h"

namespace mlbench::dlrm::gpu {

/// What every rank has a copy of: the dense layers, then the replicated tables. It holds their fp32
/// weights, gradients and optimiser state, and the copy in the products' precision.
class DenseParameters {
 public:
  /// `collectives` is null for a single rank. `loss` becomes NaN if a weight stops being finite.
  DenseParameters(const BackendSettings& settings, const cuda::Collectives* collectives,
                  double* loss, const cuda::Stream& stream);

  const DenseLayout& layout() const { return layout_; }
  cuda::Element element() const { return element_; }
  int64_t size() const { return weights_.size(); }

  /// The step's learning rate, for the tables too.
  float* rate() const { return rate_.data(); }
  float* master(int64_t offset) const { return weights_.data() + offset; }
  float* gradient(int64_t offset) const { return gradients_.data() + offset; }
  /// In the products' precision.
  void* operand(int64_t offset) const;
  cuda::Matrix weight(const Linear& layer) const;
  cuda::Matrix weight_gradient(const Linear& layer) const;

  /// Says that once `stream` has done its work so far, the gradients up to `end` are complete and
  /// their weights no longer needed. When they amount to a bucket, they are summed over the ranks
  /// and applied, beside the rest of the backward pass. A step's last call has `end` at size().
  void finish_up_to(int64_t end, const cuda::Stream& stream, Schedule& schedule);

  Parameters snapshot() const { return {weights_.to_host(), state_.to_host()}; }

 private:
  void apply_gradients(int64_t begin, int64_t end, const cuda::Stream& stream) const;

  DenseLayout layout_;
  cuda::Element element_;
  const cuda::Collectives* collectives_;
  double* loss_;
  cuda::Buffer<float> rate_{1};
  cuda::Buffer<float> weights_;
  cuda::Buffer<float> gradients_;
  cuda::Buffer<float> state_;
  cuda::Buffer<uint16_t> bf16_weights_;
  int64_t finished_ = 0;
};

}  // namespace mlbench::dlrm::gpu
