#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "workloads/comm/operation.h"
#include "workloads/common/ranks.h"

namespace mlbench::comm {

/// A library that moves words between ranks, with this rank's two buffers.
class Transport {
 public:
  enum class Buffer { kOutgoing, kIncoming };

  virtual ~Transport() = default;

  /// Offsets are in words.
  virtual void write(Buffer buffer, int64_t offset, std::span<const uint32_t> words) = 0;
  virtual void read_incoming(int64_t offset, std::span<uint32_t> words) = 0;

  /// Returns once this rank's part in all repeats is done. Not for a rank that sits out.
  ///
  /// Latency: a repeat is a round trip. The leader's outgoing message bounces between the incoming
  /// buffers, so that each trip carries what the last one brought, as in NetPIPE.
  /// Bandwidth: a repeat is a window of messages from the leader, and a word in reply.
  virtual void run(const Exchange& exchange, int repeats) = 0;
};

/// Each buffer has `words`.
std::unique_ptr<Transport> open_mpi(const Ranks& world, int64_t words);
/// On the current GPU. Collective. Only in builds with CUDA.
std::unique_ptr<Transport> open_nccl(const Ranks& world, int64_t words);

}  // namespace mlbench::comm
