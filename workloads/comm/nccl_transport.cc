#include "workloads/comm/transport.h"
#include "workloads/common/cuda/collectives.h"
#include "workloads/common/cuda/runtime.h"

namespace mlbench::comm {
namespace {

std::span<std::byte> bytes_of(float* words, int64_t count) {
  return std::as_writable_bytes(std::span(words, count));
}

class NcclTransport : public Transport {
 public:
  NcclTransport(const Ranks& world, int64_t words)
      : rank_(world.rank()), outgoing_(words), incoming_(words), nccl_(world) {}

  void write(Buffer buffer, int64_t offset, std::span<const uint32_t> words) override {
    float* target = (buffer == Buffer::kOutgoing ? outgoing_ : incoming_).data();
    copy(target + offset, words.data(), words.size_bytes());
  }

  void read_incoming(int64_t offset, std::span<uint32_t> words) override {
    copy(words.data(), incoming_.data() + offset, words.size_bytes());
  }

  void run(const Exchange& exchange, int repeats) override {
    float* out = outgoing_.data();
    float* in = incoming_.data();
    for (int repeat = 0; repeat < repeats; ++repeat) {
      switch (exchange.operation) {
        case Operation::kLatency:
          there_and_back(exchange, repeat == 0 ? out : in, 1, exchange.count);
          break;
        case Operation::kBandwidth:
          there_and_back(exchange, out, exchange.window(), 1);
          break;
        case Operation::kAllReduce:
          nccl_.sum(out, in, exchange.count, stream_);
          break;
        case Operation::kAllGather:
          nccl_.concatenate(out, in, exchange.count, stream_);
          break;
        case Operation::kReduceScatter:
          nccl_.sum_and_scatter(out, in, exchange.count, stream_);
          break;
        case Operation::kAllToAll:
          nccl_.exchange(parts_of(out, exchange), parts_of(in, exchange), stream_);
          break;
      }
    }
    stream_.synchronize();
  }

 private:
  void copy(void* to, const void* from, size_t bytes) const {
    cuda::check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_));
    stream_.synchronize();
  }

  /// The leader sends copies of a message, and its partner returns the first `words_back` words.
  void there_and_back(const Exchange& exchange, float* message, int copies, int64_t words_back) {
    const int peer = exchange.partner_of(rank_);
    const std::span<std::byte> reply = bytes_of(incoming_.data(), words_back);
    if (exchange.leads(rank_)) {
      nccl_.send(bytes_of(message, exchange.count), copies, peer, stream_);
      nccl_.receive(reply, 1, peer, stream_);
    } else {
      nccl_.receive(bytes_of(incoming_.data(), exchange.count), copies, peer, stream_);
      nccl_.send(reply, 1, peer, stream_);
    }
  }

  static cuda::Collectives::Parts parts_of(float* words, const Exchange& exchange) {
    cuda::Collectives::Parts parts;
    for (int rank = 0; rank < exchange.ranks; ++rank)
      parts.push_back(bytes_of(words + rank * exchange.count, exchange.count));
    return parts;
  }

  int rank_;
  cuda::Stream stream_;
  cuda::Buffer<float> outgoing_;
  cuda::Buffer<float> incoming_;
  cuda::Collectives
      nccl_;  // Last, so that after an error it ends its kernels before we free memory.
};

}  // namespace

std::unique_ptr<Transport> open_nccl(const Ranks& world, int64_t words) {
  return std::make_unique<NcclTransport>(world, words);
}

}  // namespace mlbench::comm
