#pragma once

#include <optional>
#include <vector>

#include "workloads/dlrm/backend.h"
#include "workloads/dlrm/options.h"

namespace mlbench::dlrm {

/// A data set's batches in order, without end: streamed, or the first few held by the back end.
class Feed {
 public:
  /// Allocates, and loads resident batches. A stream reads nothing before start().
  Feed(const Dataset& data, Batching batching, Backend& backend, const Options& options);

  void start();
  Batch next();

  /// How many batches come before they repeat.
  int64_t batches() const {
    return resident_.empty() ? batching_.batches_in(data_) : std::ssize(resident_);
  }
  /// The time that next() has spent waiting for the readers.
  double seconds_waited() const { return seconds_waited_; }

 private:
  const Dataset& data_;
  Batching batching_;
  int threads_;
  std::vector<Batch> resident_;
  size_t delivered_ = 0;
  std::vector<HostBuffer> ring_;
  std::optional<BatchStream> stream_;
  double seconds_waited_ = 0;
};

}  // namespace mlbench::dlrm
