#pragma once

#include <array>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>

#include "workloads/dlrm/cuda/row_mover.h"

namespace mlbench::dlrm::gpu {

/// Caches recently used table rows on the GPU, and evicts the others to the embedding store. See
/// model/hot_rows.h.
///
/// While earlier steps run, a kernel decides which rows a batch needs moved, and a host thread then
/// moves them. The thread handles batches in order, so an evicted row reaches the store before any
/// batch asks for it again.
class RowCache {
 public:
  /// `weights` and `state` are the buffers for the hot rows. A batch looks up at most `lookups`
  /// rows.
  RowCache(const BackendSettings& settings, const ShardGroup& group, float* weights, float* state,
           int64_t lookups);

  const uint32_t* positions() const { return entries_.data(); }

  /// The stream on which the cache reads a request's slots.
  const cuda::Stream& stream() const { return stream_; }
  /// Starts fetching a batch's rows. `slots` holds their indices on this rank, and must be filled
  /// by work already queued on stream(). The steps that are now queued on `main` finish before any
  /// row is evicted. At most kBatchesAhead earlier requests may still be waiting for await().
  void request(std::span<const uint32_t> slots, const cuda::Stream& main);
  /// Makes `stream` wait until the oldest request's rows have arrived. Rethrows the store's errors.
  void await(const cuda::Stream& stream);

  /// The cache's counts, and a copy of all the rank's rows. Both methods first wait for all
  /// transfers to and from the store.
  TierReport report();
  Parameters snapshot(const Parameters& hot);

 private:
  struct Request {
    cuda::Buffer<MoveCounts> counts{1};
    cuda::Buffer<uint32_t> lists;
    MoveLists move_lists{};
    cuda::Event assigned;
    cuda::Event arrived;
  };

  Request& request_at(int64_t index) { return requests_.at(index % requests_.size()); }
  void serve(const std::stop_token& stop, int device);
  void wait_until(const int64_t& counter, int64_t value);
  template <typename Change>
  void announce(Change change);

  cuda::Stream stream_;
  cuda::Buffer<uint32_t> entries_;
  cuda::Buffer<uint32_t> holders_;
  cuda::Buffer<ClockState> uses_;
  cuda::Buffer<uint64_t> hand_{1};
  std::array<Request, kBatchesAhead + 1> requests_;
  RowMover mover_;
  int64_t awaited_ = 0;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  int64_t requested_ = 0;
  int64_t dispatched_ = 0;  ///< Requests whose rows are on their way to the GPU.
  int64_t served_ = 0;
  RowCounts counts_;
  std::exception_ptr error_;
  std::jthread server_;
};

}  // namespace mlbench::dlrm::gpu
