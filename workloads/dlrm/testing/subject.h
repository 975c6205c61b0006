#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "workloads/dlrm/data/batch_stream.h"
#include "workloads/dlrm/testing/backend_suite.h"
#include "workloads/dlrm/testing/reference.h"

namespace mlbench::dlrm {

using Records = std::vector<int32_t>;

/// SGD's must move the weights by far more than their rounding, for a gradient to be read off them.
inline float rate_of(const ModelSpec& spec) {
  return spec.optimizer == Optimizer::kSgd ? 0.5F : 0.002F;
}

struct Model {
  reference::Tensors weights;
  reference::Tensors state;
};

/// A back end on some ranks, seen as one model that takes global batches.
class Subject {
 public:
  Subject(const BackendUnderTest& kind, const Ranks& ranks, const ModelSpec& spec, int global_batch,
          bool freeze_tables = false, std::optional<TierSettings> tiers = {});

  Backend& backend() { return *backend_; }
  void train(const Records& records) {
    backend_->train(share_of(records), rate_of(settings_.spec));
  }
  double take_loss() { return ranks_.total(backend_->take_loss()); }
  Batch share_of(const Records& records) const;
  Model model();

 private:
  std::unique_ptr<Backend> make_backend();
  reference::Tensors name_all(const std::vector<float>& dense,
                              const std::vector<float>& own_rows) const;

  Ranks ranks_;
  Batching batching_;
  BackendSettings settings_;
  std::unique_ptr<Device> device_;
  std::unique_ptr<Backend> backend_;
};

}  // namespace mlbench::dlrm
