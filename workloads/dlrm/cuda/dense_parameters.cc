#include "workloads/dlrm/cuda/dense_parameters.h"

#include <algorithm>

#include "workloads/dlrm/model/routing.h"

namespace mlbench::dlrm::gpu {
namespace {

std::vector<float> initial_weights(const BackendSettings& settings, const DenseLayout& layout) {
  std::vector<float> weights(dense_buffer_size(settings.spec, settings.plan));
  layout.initialize(settings.seed, weights);
  initialize_rows(settings.spec, group_of(settings.spec, settings.plan, kEveryRank), settings.seed,
                  weights.data() + layout.size);
  return weights;
}

}  // namespace

DenseParameters::DenseParameters(const BackendSettings& settings, const Groups& groups,
                                 double* loss, const cuda::Stream& stream)
    : layout_(settings.spec),
      element_(settings.precision == Precision::kBf16 ? cuda::Element::kBf16
                                                      : cuda::Element::kFp32),
      loss_(loss),
      weights_(initial_weights(settings, layout_)),
      gradients_(size()),
      state_(size() * settings.spec.states()),
      bf16_weights_(element_ == cuda::Element::kBf16 ? size() : 0),
      bf16_gradients_(settings.sends_bf16_gradients() ? size() : 0),
      packed_by_products_(
          bf16_weights_.size() > 0 && bf16_gradients_.size() > 0 ? layout_.small_begin : 0),
      exchange_(plan_buckets(settings.spec, settings.plan, settings.bucket_size), groups, *this) {
  if (bf16_weights_.size() > 0) narrow(master(0), bf16_weights_.data(), size(), stream);
}

cuda::Matrix DenseParameters::weight(const Linear& layer) const {
  return {operand(layer.weight), element_, layer.outputs, layer.inputs, layer.inputs};
}

cuda::Matrix DenseParameters::weight_gradient(const Linear& layer) const {
  if (layer.weight < packed_by_products_) {
    return {bf16_gradients_.data() + layer.weight, cuda::Element::kBf16, layer.outputs,
            layer.inputs, layer.inputs};
  }
  return {gradient(layer.weight), cuda::Element::kFp32, layer.outputs, layer.inputs, layer.inputs};
}

DenseArrays DenseParameters::arrays() const {
  return {weights_.data(), state_.data(), gradients_.data(), bf16_gradients_.data(),
          bf16_weights_.data()};
}

Parameters DenseParameters::snapshot(const cuda::Stream& stream) const {
  exchange_.gather({weights_.data()}, stream);
  if (state_.size() > 0) exchange_.gather({state_.data()}, stream);
  stream.synchronize();
  return {weights_.to_host(), state_.to_host()};
}

DenseBuffer DenseParameters::exchanged_gradients() const {
  if (bf16_gradients_.size() == 0) return {gradients_.data()};
  return {bf16_gradients_.data(), DataType::kBf16};
}

DenseBuffer DenseParameters::product_weights() const {
  if (bf16_weights_.size() == 0) return {weights_.data()};
  return {bf16_weights_.data(), DataType::kBf16};
}

void DenseParameters::pack_gradients(int64_t begin, int64_t end, StreamHandle stream) {
  begin = std::max(begin, packed_by_products_);
  if (bf16_gradients_.size() > 0 && begin < end)
    narrow(gradient(begin), bf16_gradients_.data() + begin, end - begin, stream);
}

void DenseParameters::update(int64_t begin, int64_t end, StreamHandle stream) {
  optimize(arrays(), begin, end, rate(), loss_, stream);
}

}  // namespace mlbench::dlrm::gpu
