#pragma once

#include "workloads/common/cuda/matrix.h"
#include "workloads/dlrm/backend.h"
#include "workloads/dlrm/cuda/kernels/optimizer.h"
#include "workloads/dlrm/exchange/gradients.h"

namespace mlbench::dlrm::gpu {

/// The fp32 master weights, gradients and optimiser state of the dense layers and the replicated
/// tables, with a copy of the weights in the precision of the matrix products.
class DenseParameters : private DenseOperations {
 public:
  /// Initialises the weights. Any update that leaves a weight non-finite sets `loss` to NaN.
  DenseParameters(const BackendSettings& settings, const Groups& groups, double* loss,
                  const cuda::Stream& stream);

  const DenseLayout& layout() const { return layout_; }
  cuda::Element element() const { return element_; }
  int64_t size() const { return weights_.size(); }

  /// The step's learning rate, in GPU memory. The tables use it too.
  float* rate() const { return rate_.data(); }
  /// The fp32 weights and gradients at `offset`. They are valid only from `layout().small_begin`
  /// on, that is, after the large weight matrices.
  float* master(int64_t offset) const { return weights_.data() + offset; }
  float* gradient(int64_t offset) const { return gradients_.data() + offset; }
  /// The weights at `offset`, in the precision of the matrix products.
  void* operand(int64_t offset) const { return product_weights().at(offset); }
  cuda::Matrix weight(const Linear& layer) const;
  cuda::Matrix weight_gradient(const Linear& layer) const;
  /// The arrays that the optimiser's kernels work on.
  DenseArrays arrays() const;

  /// Sums the gradients before offset `end` over the ranks and applies them, in whole buckets. See
  /// GradientExchange::finish_up_to().
  void finish_up_to(int64_t end, const cuda::Stream& stream, Timeline& timeline) {
    exchange_.finish_up_to(end, stream, timeline);
  }

  /// Gathers all weights and optimiser state. Collective.
  Parameters snapshot(const cuda::Stream& stream) const;

 private:
  DenseBuffer exchanged_gradients() const override;
  DenseBuffer product_weights() const override;
  void pack_gradients(int64_t begin, int64_t end, StreamHandle stream) override;
  void update(int64_t begin, int64_t end, StreamHandle stream) override;

  DenseLayout layout_;
  cuda::Element element_;
  double* loss_;
  cuda::Buffer<float> rate_{1};
  cuda::Buffer<float> weights_;
  cuda::Buffer<float> gradients_;
  cuda::Buffer<float> state_;
  cuda::Buffer<uint16_t> bf16_weights_;
  cuda::Buffer<uint16_t> bf16_gradients_;  ///< Empty if ranks exchange gradients in fp32.
  /// The gradients at offsets below this need no conversion to bf16, because the matrix products
  /// write them directly into `bf16_gradients_`.
  int64_t packed_by_products_;
  GradientExchange exchange_;
};

}  // namespace mlbench::dlrm::gpu
