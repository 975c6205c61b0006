#pragma once

#include <cuda_runtime_api.h>

#include <span>
#include <vector>

#include "workloads/common/ranks.h"

struct ncclComm;

namespace mlbench::cuda {

/// NCCL between the ranks, on GPU memory. All ranks must run their collectives in one order, so
/// give them all to one stream. A graph that has captured any must be destroyed before this.
class Collectives {
 public:
  explicit Collectives(const Ranks& ranks);
  Collectives(const Collectives&) = delete;
  Collectives& operator=(const Collectives&) = delete;
  ~Collectives();

  void sum(float* values, size_t count, cudaStream_t stream) const;
  void sum(const float* values, float* sums, size_t count, cudaStream_t stream) const;
  /// Rank r gets the sums of the r-th `count` values.
  void sum_and_scatter(const float* values, float* sums, size_t count, cudaStream_t stream) const;
  /// `all` gets each rank's `count` values, in rank order.
  void concatenate(const float* values, float* all, size_t count, cudaStream_t stream) const;

  /// Between two ranks. The copies of a message are in flight together.
  void send(std::span<const std::byte> message, int copies, int peer, cudaStream_t stream) const;
  void receive(std::span<std::byte> message, int copies, int peer, cudaStream_t stream) const;

  using Parts = std::vector<std::span<std::byte>>;
  /// Sends `outgoing[r]` to rank r and fills `incoming[r]` from it.
  void exchange(const Parts& outgoing, const Parts& incoming, cudaStream_t stream) const;

 private:
  ncclComm* communicator_ = nullptr;
};

}  // namespace mlbench::cuda
