#include "workloads/dlrm/cuda/row_cache.h"

#include <algorithm>

#include "workloads/dlrm/cuda/schedule.h"

namespace mlbench::dlrm::gpu {

RowCache::RowCache(const BackendSettings& settings, const ShardGroup& group, float* weights,
                   float* state, int64_t lookups)
    : stream_(Schedule::kAheadUrgency),
      entries_(group.slots),
      holders_(settings.tiers->hot_rows),
      uses_(holders_.size()),
      mover_(settings, group, {weights, state}, std::min(lookups, holders_.size())) {
  static_assert(kUntouched == UINT32_MAX && kNoSlot == UINT32_MAX);
  for (const auto* buffer : {&entries_, &holders_}) {
    if (buffer->size() > 0) cuda::check(cudaMemset(buffer->data(), 0xff, buffer->bytes()));
  }
  cuda::check(cudaStreamSynchronize(nullptr));

  const int64_t most_rows = std::min(lookups, holders_.size());
  for (Request& request : requests_) {
    request.lists = cuda::Buffer<uint32_t>(6 * most_rows);
    const auto list = [&](int i) { return request.lists.data() + i * most_rows; };
    request.move_lists = {
        request.counts.data(), {list(0), list(1)}, {list(2), list(3)}, {list(4), list(5)}};
  }
  int device = 0;
  cuda::check(cudaGetDevice(&device));
  server_ = std::jthread([this, device](const std::stop_token& stop) { serve(stop, device); });
}

template <typename Change>
void RowCache::announce(Change change) {
  {
    const std::lock_guard lock(mutex_);
    change();
  }
  changed_.notify_all();
}

void RowCache::request(std::span<const uint32_t> slots, const cuda::Stream& main) {
  // Later steps may run while the positions are assigned. That is safe because their rows are
  // pinned, so their entries in the directory do not change.
  stream_.wait_for(main);
  const Request& request = request_at(requested_);
  const Directory directory{entries_.data(), holders_.data(), uses_.data(),
                            static_cast<uint32_t>(holders_.size()), hand_.data()};
  assign_positions(slots, static_cast<uint32_t>(ClockState::kFirstBatch + requested_), directory,
                   request.move_lists, stream_);
  cuda::check(cudaEventRecord(request.assigned, stream_));
  announce([&] { ++requested_; });
}

void RowCache::await(const cuda::Stream& stream) {
  const cuda::NvtxRange range("wait for rows");
  wait_until(dispatched_, awaited_ + 1);
  cuda::check(cudaStreamWaitEvent(stream, request_at(awaited_++).arrived));
}

TierReport RowCache::report() {
  wait_until(served_, requested_);
  return mover_.cold().report(counts_);
}

Parameters RowCache::snapshot(const Parameters& hot) {
  wait_until(served_, requested_);
  return mover_.cold().snapshot(entries_.to_host(), hot);
}

void RowCache::serve(const std::stop_token& stop, int device) {
  const auto has_work = [&] {
    std::unique_lock lock(mutex_);
    return changed_.wait(lock, stop, [&] { return served_ < requested_; });
  };
  try {
    cuda::check(cudaSetDevice(device));
    while (has_work()) {
      const cuda::NvtxRange range("move rows");
      const Request& request = request_at(served_);
      const MoveCounts moved = mover_.run(request.move_lists, request.assigned, request.arrived,
                                          [&] { announce([&] { ++dispatched_; }); });
      announce([&] {
        counts_ = {counts_.hits + moved.hits, counts_.fetched + moved.returning,
                   counts_.created + moved.fresh};
        ++served_;
      });
    }
  } catch (...) {
    announce([&] { error_ = std::current_exception(); });
  }
}

void RowCache::wait_until(const int64_t& counter, int64_t value) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return counter >= value || error_; });
  if (error_) std::rethrow_exception(error_);
}

}  // namespace mlbench::dlrm::gpu
