#pragma once

#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "workloads/dlrm/data/dataset.h"

namespace mlbench::dlrm {

/// How global batches are cut from a data set, and shared among ranks in contiguous parts.
struct Batching {
  int global_batch = 1;
  int rank = 0;
  int ranks = 1;

  int local_batch() const { return (global_batch + ranks - 1) / ranks; }
  /// The last may be short.
  int64_t batches_in(const Dataset& data) const {
    return (data.samples() + global_batch - 1) / global_batch;
  }
  /// This rank's share of a batch. Indices past the end start over.
  Batch read(const Dataset& data, int64_t index, std::byte* buffer) const;
};

/// Host memory aligned to kBufferAlignment.
using HostBuffer = std::shared_ptr<std::byte>;
HostBuffer allocate_host_buffer(size_t bytes);

/// Delivers batches in order, epoch after epoch, which threads read ahead into a ring of buffers.
class BatchStream {
 public:
  BatchStream(const Dataset& data, Batching batching, std::vector<HostBuffer> ring, int threads);

  /// Valid until the next call. A reader's error surfaces here, at the batch that had it.
  Batch next();

 private:
  struct Slot {
    int64_t index = -1;
    Batch batch;
    std::exception_ptr error;
  };

  void read_ahead(const std::stop_token& stop);

  const Dataset& data_;
  const Batching batching_;
  const std::vector<HostBuffer> ring_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::vector<Slot> slots_;
  int64_t next_to_read_ = 0;
  int64_t in_use_ = -1;  ///< The batch last delivered.
  std::vector<std::jthread> readers_;
};

}  // namespace mlbench::dlrm
