#include "workloads/dlrm/feed.h"

#include "support/clock.h"

namespace mlbench::dlrm {

Feed::Feed(const Dataset& data, Batching batching, Backend& backend, const Options& options)
    : data_(data), batching_(batching), threads_(options.reader_threads) {
  const size_t bytes = data.buffer_bytes(batching.local_batch());
  if (options.resident_batches == 0) {
    ring_.resize(2 * threads_ + 2);
    for (HostBuffer& buffer : ring_) buffer = backend.allocate_batch_buffer(bytes);
    return;
  }
  const HostBuffer buffer = allocate_host_buffer(bytes);
  const int64_t count = std::min<int64_t>(options.resident_batches, batching.batches_in(data));
  for (int64_t index = 0; index < count; ++index) {
    resident_.push_back(backend.make_resident(batching.read(data, index, buffer.get())));
  }
}

void Feed::start() {
  if (resident_.empty()) stream_.emplace(data_, batching_, ring_, threads_);
}

Batch Feed::next() {
  if (!resident_.empty()) return resident_[delivered_++ % resident_.size()];
  const Stopwatch waiting;
  const Batch batch = stream_->next();
  seconds_waited_ += waiting.seconds();
  return batch;
}

}  // namespace mlbench::dlrm
