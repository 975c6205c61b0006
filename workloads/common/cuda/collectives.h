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

  using Parts = std::vector<std::span<std::byte>>;
  /// Sends `outgoing[r]` to rank r and fills `incoming[r]` from it.
  void exchange(const Parts& outgoing, const Parts& incoming, cudaStream_t stream) const;

 private:
  ncclComm* communicator_ = nullptr;
};

}  // namespace mlbench::cuda
