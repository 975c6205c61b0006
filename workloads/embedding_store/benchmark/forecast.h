#pragma once

#include "workloads/embedding_store/benchmark/samples.h"

namespace mlbench::store {

/// What a run's tables will come to.
class Forecast {
 public:
  Forecast(const Options& options, const Samples& samples, int ranks, int nodes);

  /// Throws InputError if the rows are sure to outgrow ev_storage_size_gb.
  void check_size() const;
  /// Throws InputError if the folder is of no use here, or it or DRAM is sure to run out.
  void check_this_host() const;
  /// Some lines for people.
  std::string describe() const;

 private:
  const Options& options_;
  const Samples& samples_;
  const int ranks_;
  double ids_ = 0;
  bool is_upper_bound_ = false;
  double node_bytes_ = 0;
};

}  // namespace mlbench::store
