#include "workloads/dlrm/cpu/backend.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <deque>
#include <limits>

#include "support/clock.h"
#include "support/memory.h"
#include "workloads/common/cpu_share.h"
#include "workloads/dlrm/cpu/dense_net.h"
#include "workloads/dlrm/cpu/embeddings.h"
#include "workloads/dlrm/cpu/vector_ops.h"

namespace mlbench::dlrm::cpu {
namespace {

class CpuBackend : public Backend {
 public:
  CpuBackend(const BackendSettings& settings, const Ranks& ranks)
      : settings_(settings),
        ranks_(ranks),
        layout_(settings.spec),
        words_(record_words(settings.spec.tables)),
        weights_(layout_.size + settings.plan.rows_of(kEveryRank) * settings.spec.dim),
        gradients_(weights_.size()),
        state_(weights_.size() * settings.spec.states()),
        net_(settings.spec, settings.local_batch, settings.precision, weights_.data(),
             gradients_.data()),
        embeddings_(settings, ranks, weights_.data() + layout_.size,
                    gradients_.data() + layout_.size),
        logit_gradients_(settings.local_batch) {
    layout_.initialize(settings.seed, weights_.span());
    // A step with no samples changes nothing, and has oneDNN generate its kernels now.
    CpuBackend::train({}, 0);
  }

  HostBuffer allocate_batch_buffer(size_t bytes) override { return allocate_host_buffer(bytes); }

  Batch make_resident(const Batch& batch) override {
    const auto& copy =
        resident_.emplace_back(batch.records, batch.records + batch.samples * words_);
    return {copy.data(), batch.samples, batch.global_samples};
  }

  void train(const Batch& batch, float rate) override { CpuBackend::train_and_time(batch, rate); }

  PhaseTimes train_and_time(const Batch& batch, float rate) override {
    times_ = {};
    forward(batch);
    const Matrix* x0_gradient = nullptr;
    timed(times_.dense, [&] { x0_gradient = &net_.backward(logit_gradients_); });
    if (!settings_.freeze_tables) {
      timed(times_.communication, [&] { embeddings_.exchange_gradients(*x0_gradient); });
      timed(times_.embeddings, [&] { embeddings_.update(*x0_gradient, rate); });
    }
    timed(times_.communication, [&] { ranks_.sum(gradients_.span()); });
    timed(times_.optimizer, [&] { update_dense(rate); });
    return times_;
  }

  void score(const Batch& batch) override {
    const std::span<const float> logits = forward(batch);
    for (int sample = 0; sample < batch.samples; ++sample) {
      (batch.records[sample * words_] != 0 ? positives_ : negatives_).push_back(logits[sample]);
    }
  }

  double take_loss() override { return std::exchange(loss_, 0); }

  std::vector<float> positive_scores() override { return positives_; }

  uint64_t count_wins(std::span<const float> positives) override {
    std::sort(negatives_.begin(), negatives_.end());
    uint64_t wins = 0;
    for (const float positive : positives) {
      const auto [below, not_above] =
          std::equal_range(negatives_.begin(), negatives_.end(), positive);
      wins += (below - negatives_.begin()) + (not_above - negatives_.begin());
    }
    positives_.clear();
    negatives_.clear();
    return wins;
  }

  std::optional<TierReport> report_tiers() override { return embeddings_.report_tiers(); }

  Snapshot snapshot() override {
    return {{weights_.copy(), state_.copy()}, embeddings_.snapshot()};
  }

 private:
  template <typename Work>
  static void timed(double& milliseconds, Work work) {
    const Stopwatch watch;
    work();
    milliseconds += watch.seconds() * 1e3;
  }

  std::span<const float> forward(const Batch& batch) {
    timed(times_.input, [&] {
      load_features(batch);
      embeddings_.map_to_slots(batch);
    });
    timed(times_.communication, [&] { embeddings_.exchange_slots(); });
    timed(times_.input, [&] { embeddings_.fetch_rows(); });
    timed(times_.embeddings, [&] { embeddings_.pool(net_.x0()); });
    timed(times_.communication, [&] { embeddings_.exchange_pooled(net_.x0()); });
    std::span<const float> logits;
    timed(times_.dense, [&] {
      logits = net_.forward();
      apply_loss(batch, logits);
    });
    return logits;
  }

  void load_features(const Batch& batch) {
    for (int sample = 0; sample < settings_.local_batch; ++sample) {
      float* features = net_.features().row(sample);
      for (int i = 0; i < kDenseFeatures; ++i) {
        features[i] = sample < batch.samples
                          ? std::bit_cast<float>(batch.records[sample * words_ + 1 + i])
                          : 0;
      }
    }
  }

  /// The places of a short batch that hold no sample get no gradient.
  void apply_loss(const Batch& batch, std::span<const float> logits) {
    std::fill(logit_gradients_.begin(), logit_gradients_.end(), 0.0F);
    for (int sample = 0; sample < batch.samples; ++sample) {
      const double logit = logits[sample];
      const int label = batch.records[sample * words_];
      loss_ += std::max(logit, 0.0) - logit * label + std::log1p(std::exp(-std::abs(logit)));
      logit_gradients_[sample] =
          static_cast<float>((1 / (1 + std::exp(-logit)) - label) / batch.global_samples);
    }
  }

  void update_dense(float rate) {
    constexpr int64_t kBlock = 16'384;
    const int64_t size = weights_.size();
    bool finite = true;
#pragma omp parallel for schedule(static) reduction(& : finite)
    for (int64_t at = 0; at < size; at += kBlock) {
      finite &= optimize(weights_.at(at), state_.at(at), gradients_.data() + at, rate,
                         std::min(kBlock, size - at));
    }
    // ReLU turns NaN into 0, so the loss alone could miss it.
    if (!finite) loss_ = std::numeric_limits<double>::quiet_NaN();
  }

  BackendSettings settings_;
  Ranks ranks_;
  DenseLayout layout_;
  int64_t words_;
  Buffer weights_;
  Buffer gradients_;
  Buffer state_;
  DenseNet net_;
  Embeddings embeddings_;
  std::vector<float> logit_gradients_;
  double loss_ = 0;
  PhaseTimes times_;
  std::vector<float> positives_;
  std::vector<float> negatives_;
  std::deque<std::vector<int32_t>> resident_;
};

class Cpus : public Device {
 public:
  explicit Cpus(const Ranks& ranks)
      : ranks_(ranks), ranks_on_host_(share_of_host(ranks).count), share_(take_cpu_share(ranks)) {}

  std::optional<int64_t> free_bytes() const override {
    const std::optional<int64_t> bytes = usable_memory_bytes();
    return bytes ? std::optional(*bytes / ranks_on_host_) : std::nullopt;
  }

  std::map<std::string, std::string> describe() const override {
    return {{"device", "cpu"},
            {"onednn", Matmul::library_version()},
            {"threads", std::to_string(share_.threads)}};
  }

  bool is_shared() const override { return share_.crowded; }

  std::unique_ptr<Backend> make_backend(const BackendSettings& settings) const override {
    return std::make_unique<CpuBackend>(settings, ranks_);
  }

 private:
  Ranks ranks_;
  int ranks_on_host_;
  CpuShare share_;
};

}  // namespace
}  // namespace mlbench::dlrm::cpu

std::unique_ptr<mlbench::dlrm::Device> mlbench::dlrm::open_cpus(const Ranks& ranks) {
  return std::make_unique<cpu::Cpus>(ranks);
}
