#include "workloads/dlrm/cuda/backend.h"

#include <fmt/core.h>

#include <array>
#include <deque>
#include <optional>

#include "workloads/common/cuda/device.h"
#include "workloads/common/cuda/pinned.h"
#include "workloads/common/cuda/visible_gpus.h"
#include "workloads/dlrm/cuda/dense_net.h"
#include "workloads/dlrm/cuda/embeddings.h"
#include "workloads/dlrm/cuda/kernels/scores.h"

namespace mlbench::dlrm::gpu {
namespace {

bool is_on_gpu(const void* pointer) {
  cudaPointerAttributes attributes{};
  cuda::check(cudaPointerGetAttributes(&attributes, pointer));
  return attributes.type == cudaMemoryTypeDevice;
}

/// A step is one kernel that unpacks the batch, then one graph. With tiers, a step waits in a queue
/// while its rows are fetched.
class CudaBackend : public Backend {
 public:
  CudaBackend(const BackendSettings& settings, Kernels kernels, const Ranks& ranks)
      : words_(record_words(settings.spec.tables)),
        train_tables_(!settings.freeze_tables),
        collectives_(ranks.size() > 1 ? std::make_unique<cuda::Collectives>(ranks) : nullptr),
        parameters_(settings, collectives_.get(), loss_.data(), main_),
        embeddings_(settings, ranks.rank(), collectives_.get(), parameters_, main_),
        net_(settings, kernels, parameters_, loss_.data()) {
    for (Upload& upload : uploads_)
      upload.records = cuda::Buffer<int32_t>(words_ * settings.local_batch);
    // A step with no samples changes nothing. It has cuBLASLt tuned and NCCL connected, which
    // cannot happen while a graph is being captured.
    unpack_batch({});
    for (Schedule* schedule : {&overlapped_, &timed_}) enqueue_step(*schedule, true);
    main_.synchronize();
    training_ = cuda::Graph(main_, [&] { enqueue_step(overlapped_, true); });
    timed_training_ = cuda::Graph(main_, [&] { enqueue_step(timed_, true); });
    scoring_ = cuda::Graph(main_, [&] { enqueue_step(overlapped_, false); });
    CudaBackend::take_loss();
  }

  ~CudaBackend() override { cudaStreamSynchronize(main_); }

  HostBuffer allocate_batch_buffer(size_t bytes) override {
    size_t room = bytes + kBufferAlignment;
    std::shared_ptr<std::byte> owner = cuda::allocate_pinned<std::byte>(room);
    void* start = owner.get();
    return {owner, static_cast<std::byte*>(std::align(kBufferAlignment, bytes, start, room))};
  }

  Batch make_resident(const Batch& batch) override {
    const auto& copy = resident_.emplace_back(std::span(batch.records, batch.samples * words_));
    return {copy.data(), batch.samples, batch.global_samples};
  }

  void train(const Batch& batch, float rate) override {
    queue({batch, rate, &training_});
    run_all_but(embeddings_.cache() != nullptr ? kBatchesAhead : 0);
  }

  PhaseTimes train_and_time(const Batch& batch, float rate) override {
    run_all_but(0);
    const cuda::Event start(cuda::Event::Use::kTiming);
    const cuda::Event loaded(cuda::Event::Use::kTiming);
    cuda::check(cudaEventRecord(start, main_));
    queue({batch, rate, &timed_training_});
    const Step step = load_next();
    cuda::check(cudaEventRecord(loaded, main_));
    launch(step);
    main_.synchronize();
    PhaseTimes times = timed_.times();
    times.input = loaded.milliseconds_since(start);
    return times;
  }

  void score(const Batch& batch) override {
    queue({batch, 0, &scoring_});
    run_all_but(embeddings_.cache() != nullptr ? kBatchesAhead : 0);
  }

  double take_loss() override {
    run_all_but(0);
    const cuda::NvtxRange range("wait for the loss");
    main_.synchronize();
    const double loss = loss_.to_host()[0];
    cuda::check(cudaMemsetAsync(loss_.data(), 0, loss_.bytes(), main_));
    return loss;
  }

  std::vector<float> positive_scores() override {
    run_all_but(0);
    return scores_.positives(main_);
  }

  uint64_t count_wins(std::span<const float> positives) override {
    run_all_but(0);
    const cuda::NvtxRange range("AUC");
    return scores_.count_wins(positives, main_);
  }

  std::optional<TierReport> report_tiers() override {
    if (embeddings_.cache() == nullptr) return std::nullopt;
    run_all_but(0);
    return embeddings_.cache()->report();
  }

  Snapshot snapshot() override {
    run_all_but(0);
    main_.synchronize();
    return {parameters_.snapshot(), embeddings_.snapshot()};
  }

 private:
  struct Upload {
    cuda::Buffer<int32_t> records;
    cuda::Event unpacked;
  };

  struct Step {
    Batch batch;
    float rate = 0;
    const cuda::Graph* graph = nullptr;
    const Upload* upload = nullptr;
  };

  /// Records on the host are copied while the steps before them run.
  void queue(Step step) {
    const cuda::NvtxRange range("input");
    Batch& batch = step.batch;
    const Upload& upload = uploads_.at(batches_++ % uploads_.size());
    if (batch.samples > 0 && !is_on_gpu(batch.records)) {
      cuda::check(cudaStreamWaitEvent(copying_, upload.unpacked));
      cuda::check(cudaMemcpyAsync(upload.records.data(), batch.records,
                                  batch.samples * words_ * sizeof(int32_t), cudaMemcpyHostToDevice,
                                  copying_));
      copying_.synchronize();
      batch.records = upload.records.data();
    }
    step.upload = &upload;
    waiting_.push_back(step);
    if (embeddings_.cache() == nullptr) return;
    // Unpacking it again for its step takes under 1% of that, and saves a second set of buffers.
    unpack_batch(step);
    embeddings_.request_rows(overlapped_);
  }

  void run_all_but(size_t count) {
    while (waiting_.size() > count) launch(load_next());
  }

  Step load_next() {
    const Step step = waiting_.front();
    waiting_.pop_front();
    unpack_batch(step);
    cuda::check(cudaEventRecord(step.upload->unpacked, main_));
    if (RowCache* cache = embeddings_.cache()) cache->await(main_);
    return step;
  }

  void unpack_batch(const Step& step) const {
    unpack(step.batch, static_cast<int>(words_), step.rate,
           {net_.features(), net_.targets(), parameters_.rate()}, embeddings_.slot_columns(),
           main_);
  }

  void launch(const Step& step) {
    const bool scoring = step.graph == &scoring_;
    const cuda::NvtxRange range(scoring ? "score" : "train");
    step.graph->launch(main_);
    if (scoring) scores_.add(net_.logits(), net_.targets(), step.batch.samples, main_);
  }

  void enqueue_step(Schedule& schedule, bool training) {
    schedule.begin();
    net_.forward_bottom(schedule);
    schedule.count_as(&PhaseTimes::dense);
    embeddings_.look_up(net_.x0(), schedule);
    if (training && train_tables_) embeddings_.find_distinct_slots(schedule);
    net_.forward(training, schedule);
    if (training) {
      net_.backward(schedule);
      schedule.count_as(&PhaseTimes::dense);
      if (train_tables_) embeddings_.update(net_.x0_gradient(), schedule);
      net_.finish_step(schedule);
    }
    schedule.end();
  }

  int64_t words_;
  bool train_tables_;
  cuda::Stream main_{Schedule::kMainUrgency};
  cuda::Stream copying_;
  Schedule overlapped_{main_, false};
  Schedule timed_{main_, true};
  std::unique_ptr<cuda::Collectives> collectives_;
  cuda::Buffer<double> loss_{1};
  DenseParameters parameters_;
  Embeddings embeddings_;
  DenseNet net_;
  Scores scores_;
  std::array<Upload, kBatchesAhead + 2> uploads_;
  std::deque<Step> waiting_;
  size_t batches_ = 0;
  std::vector<cuda::Buffer<int32_t>> resident_;
  cuda::Graph training_;
  cuda::Graph timed_training_;
  cuda::Graph scoring_;
};

class OneGpu : public Device {
 public:
  OneGpu(const Ranks& ranks, int gpus_per_node, Kernels kernels)
      : ranks_(ranks), gpu_(cuda::claim_gpu(gpus_per_node)), kernels_(kernels) {}

  std::optional<int64_t> free_bytes() const override {
    constexpr int64_t kForLibraries = 1'000'000'000;
    return std::max<int64_t>(gpu_.free_bytes / gpu_.ranks_on_it - kForLibraries, 0);
  }

  std::map<std::string, std::string> describe() const override { return cuda::describe_gpu(); }

  std::string uuid() const override { return cuda::gpu_uuid(); }

  bool is_shared() const override { return gpu_.any_shared; }

  std::unique_ptr<Backend> make_backend(const BackendSettings& settings) const override {
    return std::make_unique<CudaBackend>(settings, kernels_, ranks_);
  }

 private:
  Ranks ranks_;
  cuda::Gpu gpu_;
  Kernels kernels_;
};

}  // namespace
}  // namespace mlbench::dlrm::gpu

std::unique_ptr<mlbench::dlrm::Device> mlbench::dlrm::open_gpu(const Ranks& ranks,
                                                               int gpus_per_node,
                                                               bool portable_kernels) {
  return std::make_unique<gpu::OneGpu>(
      ranks, gpus_per_node, portable_kernels ? gpu::Kernels::kPortable : gpu::Kernels::kTuned);
}
