#pragma once

#include "workloads/embedding_store/growing_table.h"

namespace mlbench::store {

/// The names and defaults are DeepRec's, where it has them. docs/embedding-store.md explains each.
struct Options {
  int batch_size = 1280;
  int num_steps = 1000;
  int dim_size = 256;
  double lr = 0.1;
  double l2 = 0.0001;

  bool use_mock_data = true;
  int num_mock_cols = 100;
  int64_t max_mock_id_amplify = 1000;
  int64_t mock_vocabulary_size = 10000;
  double mock_skew = 0;
  std::string data_dir;
  int vocabulary_amplify_factor = 1;

  bool use_ev_var = true;
  bool prefill = false;
  StoreSettings store;  ///< Of a node, whose ranks share it evenly.
  RowRules rules;
  int evict_every = 100;

  int64_t seed = 0;
  bool checksum = false;
  double timeout = 600;

  /// Throws InputError.
  void validate() const;
  /// The bytes of an id's two rows, of 1 and of dim_size weights, with their accumulators.
  double bytes_per_id() const { return 2.0 * sizeof(float) * (1 + dim_size); }
};

void add_options(CommandLine& line, Options& options);

}  // namespace mlbench::store
