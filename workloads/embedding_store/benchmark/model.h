#pragma once

#include "workloads/embedding_store/benchmark/lane.h"
#include "workloads/embedding_store/benchmark/options.h"

namespace mlbench::store {

/// Seconds that this rank has spent, over all steps.
struct PhaseTimes {
  double exchange = 0;
  double lookup = 0;
  double loss = 0;
  double update = 0;
  double evict = 0;
};

/// The embeddings of a factorisation machine, without its dense layers: each column has a table of
/// one value and a wider one, and the loss is the size of what a batch looks up. A rank holds its
/// share of the rows, and has a lane for each thread.
class Model {
 public:
  /// Collective. `on_progress` is called now and then while tables are filled.
  Model(const Options& options, Key key_count, const Ranks& ranks, int lanes,
        const std::function<void()>& on_progress);

  /// Trains on this rank's keys and returns their loss. Collective.
  double step(Keys keys);

  const PhaseTimes& times() const { return times_; }
  int64_t evicted_rows() const { return evicted_rows_; }
  /// Of this rank, over both widths.
  Usage usage();
  Medium medium() const { return tables_.front().table->medium(); }
  /// Of this rank's rows. The ranks' sum depends on every bit of them, but not on where they are.
  uint64_t checksum(const std::function<void()>& on_progress);

 private:
  struct Width {
    int dim;
    std::unique_ptr<Table> table;
    GrowingTable* growing = nullptr;  ///< The same, unless it is fixed.
  };

  Width make_width(int dim, Key rows, int ranks_on_host) const;
  void prefill(Key rows, const std::function<void()>& on_progress);
  void route(Keys keys);
  double train(const Width& width);
  void end_step();
  void for_each_lane(const std::function<void(size_t lane)>& work);

  const Options& options_;
  const Ranks ranks_;
  std::vector<Lane> lanes_;
  std::vector<Width> tables_;
  PhaseTimes times_;
  int steps_ = 0;
  int64_t evicted_rows_ = 0;
};

}  // namespace mlbench::store
