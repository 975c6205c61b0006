#pragma once

#include <array>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>

#include "workloads/dlrm/cuda/row_mover.h"

namespace mlbench::dlrm::gpu {

/// Keeps the rows that are in use on the GPU, and the others in a store; see model/hot_rows.h.
///
/// The GPU decides what moves, between two steps. A thread then moves it while later steps run. It
/// takes the batches in order, so a row that left is in the store before any batch asks for it.
class RowCache {
 public:
  /// `weights` and `state` have room for the hot rows. A batch has `lookups` slots.
  RowCache(const BackendSettings& settings, const ShardGroup& group, float* weights, float* state,
           int64_t lookups);

  const uint32_t* places() const { return entries_.data(); }

  /// Sends for the rows of a batch whose slots are complete on `stream`, where all steps run. At
  /// most kBatchesAhead earlier batches may still be waiting for await().
  void request(std::span<const uint32_t> slots, const cuda::Stream& stream);
  /// Holds `stream` until the rows of the oldest request are there. Rethrows the store's errors.
  void await(const cuda::Stream& stream);

  /// These wait until all rows have moved.
  TierReport report();
  Parameters snapshot(const Parameters& hot);

 private:
  struct Request {
    cuda::Buffer<MoveCounts> counts{1};
    cuda::Buffer<uint32_t> lists;
    Errands errands{};
    cuda::Event assigned;
    cuda::Event arrived;
  };

  Request& request_at(int64_t index) { return requests_.at(index % requests_.size()); }
  void serve(const std::stop_token& stop, int device);
  void wait_until(const int64_t& counter, int64_t value);
  template <typename Change>
  void announce(Change change);

  cuda::Buffer<uint32_t> entries_;
  cuda::Buffer<uint32_t> holders_;
  cuda::Buffer<PlaceUse> uses_;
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
