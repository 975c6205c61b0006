#include "workloads/dlrm/cuda/dense_parameters.h"

#include <utility>

#include "workloads/dlrm/cuda/kernels/optimizer.h"
#include "workloads/dlrm/model/routing.h"

namespace mlbench::dlrm::gpu {
namespace {

std::vector<float> initial_weights(const BackendSettings& settings, const DenseLayout& layout) {
  const ShardGroup replicated = Routing(settings.spec, settings.plan).replicated;
  std::vector<float> weights(layout.size + replicated.slots * settings.spec.dim);
  layout.initialize(settings.seed, weights);
  initialize_rows(settings.spec, replicated, settings.seed, weights.data() + layout.size);
  return weights;
}

}  // namespace

DenseParameters::DenseParameters(const BackendSettings& settings,
                                 const cuda::Collectives* collectives, double* loss,
                                 const cuda::Stream& stream)
    : layout_(settings.spec),
      element_(settings.precision == Precision::kBf16 ? cuda::Element::kBf16
                                                      : cuda::Element::kFp32),
      collectives_(collectives),
      loss_(loss),
      weights_(initial_weights(settings, layout_)),
      gradients_(size()),
      state_(size() * settings.spec.states()),
      bf16_weights_(element_ == cuda::Element::kBf16 ? size() : 0) {
  apply_gradients(0, size(), stream);  // With no gradient yet, this only makes the bf16 copy.
}

void* DenseParameters::operand(int64_t offset) const {
  if (element_ == cuda::Element::kBf16) return bf16_weights_.data() + offset;
  return master(offset);
}

cuda::Matrix DenseParameters::weight(const Linear& layer) const {
  return {operand(layer.weight), element_, layer.outputs, layer.inputs, layer.inputs};
}

cuda::Matrix DenseParameters::weight_gradient(const Linear& layer) const {
  return {gradient(layer.weight), cuda::Element::kFp32, layer.outputs, layer.inputs, layer.inputs};
}

void DenseParameters::finish_up_to(int64_t end, const cuda::Stream& stream, Schedule& schedule) {
  // NCCL needs large messages. Alone, a small bucket finds its gradients still in L2.
  const int64_t bucket = collectives_ != nullptr ? 3'000'000 : 1'000'000;
  // A bucket's gradients all come from one stream, so none reaches into the small layers.
  if (end - finished_ < bucket && end != layout_.small_begin && end != size()) return;
  const int64_t begin = std::exchange(finished_, end % size());

  schedule.count_as(&PhaseTimes::dense);
  if (collectives_ != nullptr) {
    schedule.network().wait_for(stream);
    collectives_->sum(gradient(begin), end - begin, schedule.network());
    schedule.count_as(&PhaseTimes::communication);
  }
  // The last bucket must not queue behind the large ones.
  const cuda::Stream& optimizer = end == size() ? stream : schedule.optimizer();
  optimizer.wait_for(collectives_ != nullptr ? schedule.network() : stream);
  apply_gradients(begin, end, optimizer);
  schedule.count_as(&PhaseTimes::optimizer);
}

void DenseParameters::apply_gradients(int64_t begin, int64_t end,
                                      const cuda::Stream& stream) const {
  optimize({weights_.data(), state_.data(), gradients_.data(), bf16_weights_.data()}, begin, end,
           rate(), loss_, stream);
}

}  // namespace mlbench::dlrm::gpu
