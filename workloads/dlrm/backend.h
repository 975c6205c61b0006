#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "workloads/dlrm/data/batch_stream.h"
#include "workloads/dlrm/model/sharding.h"
#include "workloads/dlrm/tiers/tiers.h"

namespace mlbench::dlrm {

/// Of the matrix products' operands. Weights, sums and optimiser state are always fp32.
enum class Precision { kFp32, kBf16 };

struct BackendSettings {
  ModelSpec spec;
  ShardPlan plan;
  int local_batch = 1;
  Precision precision = Precision::kFp32;
  bool freeze_tables = false;
  uint64_t seed = 0;
  std::optional<TierSettings> tiers;  ///< On all ranks or none. Absent: all rows are at hand.
};

/// Milliseconds in each part of a step, when the parts run one after another.
struct PhaseTimes {
  double input = 0;
  double embeddings = 0;
  double dense = 0;
  double communication = 0;
  double optimizer = 0;  ///< Of the dense layers; the tables' is part of `embeddings`.
};

struct Parameters {
  std::vector<float> weights;
  std::vector<float> state;  ///< Adagrad's sums of squares; SGD has none.
};

/// One rank's whole model.
struct Snapshot {
  Parameters dense;   ///< As DenseLayout has it, followed by the replicated tables in slot order.
  Parameters shards;  ///< The rank's own rows in slot order.
};

/// Supplies the step. All ranks make the same calls in the same order. Work may still be under way
/// when a call returns, but a batch's records have been taken and their buffer may be reused.
class Backend {
 public:
  virtual ~Backend() = default;

  /// Memory that batches are best read into.
  virtual HostBuffer allocate_batch_buffer(size_t bytes) = 0;
  /// A copy of a batch that lives as long as the back end, where steps reach it fastest.
  virtual Batch make_resident(const Batch& batch) = 0;

  virtual void train(const Batch& batch, float rate) = 0;
  /// The same step, slowed by timing its parts.
  virtual PhaseTimes train_and_time(const Batch& batch, float rate) = 0;
  /// Runs the model forward and keeps each sample's logit and label.
  virtual void score(const Batch& batch) = 0;

  /// Waits for all work, and returns the sum of this rank's samples' losses since the last call.
  /// It is not finite once a loss or a dense weight is not.
  virtual double take_loss() = 0;

  /// The logits kept for samples that were clicked.
  virtual std::vector<float> positive_scores() = 0;
  /// Over all pairs of one of `positives` and a kept logit of a sample that was not clicked: 2 if
  /// the first is larger and 1 if they tie. Then forgets all kept logits.
  virtual uint64_t count_wins(std::span<const float> positives) = 0;

  /// Nothing if all rows are at hand. Otherwise it waits until all rows have moved.
  virtual std::optional<TierReport> report_tiers() = 0;

  virtual Snapshot snapshot() = 0;
};

/// What a rank computes on: its share of the host's CPUs, or a GPU.
class Device {
 public:
  virtual ~Device() = default;

  virtual std::optional<int64_t> free_bytes() const = 0;
  /// Models, versions and thread counts, for the run's provenance.
  virtual std::map<std::string, std::string> describe() const = 0;
  /// A GPU's, as NVML spells it. CPUs have none.
  virtual std::string uuid() const { return ""; }
  /// Whether other ranks use it too, so that timings mean little.
  virtual bool is_shared() const = 0;
  virtual std::unique_ptr<Backend> make_backend(const BackendSettings& settings) const = 0;
};

}  // namespace mlbench::dlrm
