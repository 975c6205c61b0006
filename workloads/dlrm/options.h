#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/command_line.h"
#include "workloads/dlrm/backend.h"
#include "workloads/dlrm/model/rate_schedule.h"

namespace mlbench::dlrm {

/// The command line of the trainer and its preflight. docs/dlrm.md explains each.
struct Options {
  Options();

  std::string device = "auto";
  std::string precision = "auto";
  bool portable_kernels = false;
  int nodes = 1;
  int ranks_per_node = 1;
  int gpus_per_node = -1;  ///< -1: as many as there are.
  double gpu_memory_gb = 0;

  std::vector<int64_t> table_rows;
  std::vector<int64_t> multi_hot;
  int64_t max_table_rows = 0;
  int embedding_dim;
  std::vector<int64_t> bottom_mlp;
  std::string interaction = "cross";
  int cross_layers;
  int cross_rank;
  std::vector<int64_t> top_mlp;
  int64_t replicate_below_rows = ShardingLimits().replicate_below_rows;
  store::StoreSettings store{.storage = "none"};
  double hot_rows_gb = 0;
  int store_threads = 4;

  std::string train;
  std::string eval;
  bool allow_synthetic = true;
  int64_t synthetic_train_samples = 1'000'000;
  int64_t synthetic_eval_samples = 100'000;
  double synthetic_skew = 1.2;
  int64_t synthetic_seed = 1;
  int resident_batches = 0;
  int reader_threads = 4;

  int64_t seed = 0;
  int batch_size = 55'296;
  int batch_size_per_rank = 0;
  std::string optimizer = "adagrad";
  double learning_rate = 0.004;
  int64_t warmup_steps = 0;
  int64_t decay_start_step = 0;
  int64_t decay_steps = 0;
  int schedule_batch_size = 0;
  bool freeze_tables = false;
  double epochs = 1;
  int64_t steps = 0;
  int64_t measure_from_step = 0;
  double eval_interval = 0.05;
  double target_auc = 0;
  double timeout = 600;

  std::string submitter;
  std::string system_name;
  std::string division = "open";

  /// Throws InputError, naming the option as the benchmark's `params` do.
  void validate() const;
  /// The model as the options give it, before the data and `max_table_rows` have their say.
  ModelSpec model() const;
  int global_batch(int ranks) const;
  /// Of a data set, all or those of its resident batches.
  int64_t samples_used(const Dataset& data, int batch) const;
  RateSchedule schedule(int batch) const;
  /// Without looking for any: `auto` with an unknown number of GPUs counts as no.
  bool uses_gpus() const;
  bool has_store() const { return store.storage != "none"; }
  Precision precision_on(bool gpu) const;
};

void add_options(CommandLine& line, Options& options);

}  // namespace mlbench::dlrm
