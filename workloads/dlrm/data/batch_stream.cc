#include "workloads/dlrm/data/batch_stream.h"

#include <algorithm>
#include <new>

namespace mlbench::dlrm {

Batch Batching::read(const Dataset& data, int64_t index, std::byte* buffer) const {
  const int64_t begin = index % batches_in(data) * global_batch;
  const auto size = static_cast<int>(std::min<int64_t>(global_batch, data.samples() - begin));
  const int offset = std::min(rank * local_batch(), size);
  const int samples = std::min(local_batch(), size - offset);
  return {data.read(begin + offset, samples, buffer), samples, size};
}

HostBuffer allocate_host_buffer(size_t bytes) {
  static constexpr std::align_val_t kAlignment{kBufferAlignment};
  return {static_cast<std::byte*>(::operator new(bytes, kAlignment)),
          [](std::byte* buffer) { ::operator delete(buffer, kAlignment); }};
}

BatchStream::BatchStream(const Dataset& data, Batching batching, std::vector<HostBuffer> ring,
                         int threads)
    : data_(data), batching_(batching), ring_(std::move(ring)), slots_(ring_.size()) {
  for (int i = 0; i < threads; ++i) {
    readers_.emplace_back([this](const std::stop_token& stop) { read_ahead(stop); });
  }
}

Batch BatchStream::next() {
  std::unique_lock lock(mutex_);
  const Slot& slot = slots_[++in_use_ % slots_.size()];
  changed_.notify_all();
  changed_.wait(lock, [&] { return slot.index == in_use_; });
  if (slot.error) std::rethrow_exception(slot.error);
  return slot.batch;
}

void BatchStream::read_ahead(const std::stop_token& stop) {
  const auto has_work = [&] {
    return next_to_read_ < std::max<int64_t>(in_use_, 0) + std::ssize(ring_);
  };
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, has_work) && !stop.stop_requested()) {
    Slot filled{.index = next_to_read_++};
    const size_t place = filled.index % slots_.size();
    lock.unlock();
    try {
      filled.batch = batching_.read(data_, filled.index, ring_[place].get());
    } catch (...) {
      filled.error = std::current_exception();
    }
    lock.lock();
    slots_[place] = filled;
    changed_.notify_all();
  }
}

}  // namespace mlbench::dlrm
