#include "workloads/common/cuda/collectives.h"

#include <nccl.h>

#include <exception>

#include "support/error.h"

namespace mlbench::cuda {
namespace {

void check(ncclResult_t result) {
  if (result == ncclSuccess) return;
  throw Error("NCCL: {}: {}", ncclGetErrorString(result), ncclGetLastError(nullptr));
}

}  // namespace

Collectives::Collectives(const Ranks& ranks) {
  ncclUniqueId id{};
  if (ranks.is_first()) check(ncclGetUniqueId(&id));
  ranks.broadcast(std::as_writable_bytes(std::span(&id, 1)));
  check(ncclCommInitRank(&communicator_, ranks.size(), id, ranks.rank()));
}

Collectives::~Collectives() {
  // An orderly end waits for the peers, which know nothing of our exception.
  (std::uncaught_exceptions() > 0 ? ncclCommAbort : ncclCommDestroy)(communicator_);
}

void Collectives::sum(float* values, size_t count, cudaStream_t stream) const {
  sum(values, values, count, stream);
}

void Collectives::sum(const float* values, float* sums, size_t count, cudaStream_t stream) const {
  check(ncclAllReduce(values, sums, count, ncclFloat, ncclSum, communicator_, stream));
}

void Collectives::sum_and_scatter(const float* values, float* sums, size_t count,
                                  cudaStream_t stream) const {
  check(ncclReduceScatter(values, sums, count, ncclFloat, ncclSum, communicator_, stream));
}

void Collectives::concatenate(const float* values, float* all, size_t count,
                              cudaStream_t stream) const {
  check(ncclAllGather(values, all, count, ncclFloat, communicator_, stream));
}

void Collectives::send(std::span<const std::byte> message, int copies, int peer,
                       cudaStream_t stream) const {
  check(ncclGroupStart());
  for (int copy = 0; copy < copies; ++copy)
    check(ncclSend(message.data(), message.size(), ncclChar, peer, communicator_, stream));
  check(ncclGroupEnd());
}

void Collectives::receive(std::span<std::byte> message, int copies, int peer,
                          cudaStream_t stream) const {
  check(ncclGroupStart());
  for (int copy = 0; copy < copies; ++copy)
    check(ncclRecv(message.data(), message.size(), ncclChar, peer, communicator_, stream));
  check(ncclGroupEnd());
}

void Collectives::exchange(const Parts& outgoing, const Parts& incoming,
                           cudaStream_t stream) const {
  check(ncclGroupStart());
  for (int peer = 0; peer < std::ssize(outgoing); ++peer) {
    if (const auto part = outgoing[peer]; !part.empty()) {
      check(ncclSend(part.data(), part.size(), ncclChar, peer, communicator_, stream));
    }
    if (const auto part = incoming[peer]; !part.empty()) {
      check(ncclRecv(part.data(), part.size(), ncclChar, peer, communicator_, stream));
    }
  }
  check(ncclGroupEnd());
}

}  // namespace mlbench::cuda
