#pragma once

#include <cstdint>
#include <string>

#include "support/text.h"

namespace mlbench::comm {

enum class Operation { kLatency, kBandwidth, kAllReduce, kAllGather, kReduceScatter, kAllToAll };

/// In the order of the enumeration.
const Strings& operation_names();
const std::string& name_of(Operation operation);
/// The name must be one of them.
Operation operation_named(const std::string& name);

constexpr bool is_between_pairs(Operation operation) {
  return operation == Operation::kLatency || operation == Operation::kBandwidth;
}
constexpr bool is_reduction(Operation operation) {
  return operation == Operation::kAllReduce || operation == Operation::kReduceScatter;
}

/// Buffers hold words of this size, which reductions take for floats.
inline constexpr int kWordBytes = 4;

/// An operation of one size among all ranks.
///
/// For latency and bandwidth each rank of the first half leads a pair with its counterpart in the
/// second. So on two nodes each pair crosses the link between them, GPU i with GPU i.
struct Exchange {
  /// `bytes` is the larger buffer, as in nccl-tests. It is rounded to whole words for each rank.
  Exchange(Operation its_operation, int64_t bytes, int its_ranks);

  Operation operation;
  int ranks;
  int64_t count;  ///< The words of a message, or of one rank's part.

  bool operator==(const Exchange&) const = default;

  int64_t words_sent() const;
  int64_t words_received() const;
  int64_t bytes() const;
  /// The messages that the bandwidth test keeps in flight.
  int window() const;
  /// nccl-tests' bus bandwidth over its algorithm bandwidth.
  double bus_factor() const;

  int pairs() const { return ranks / 2; }
  bool leads(int rank) const { return rank < pairs(); }
  /// The last of an odd number has no partner.
  bool sits_out(int rank) const { return is_between_pairs(operation) && rank >= 2 * pairs(); }
  int partner_of(int rank) const { return leads(rank) ? rank + pairs() : rank - pairs(); }
};

}  // namespace mlbench::comm
