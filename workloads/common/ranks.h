#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace mlbench {

/// The processes of an MPI program, and the collectives between them on host memory.
class Ranks {
 public:
  /// All ranks. Valid inside run_ranks().
  static Ranks world();
  /// This process as the only rank.
  static Ranks alone();

  int rank() const { return rank_; }
  int size() const { return size_; }
  bool is_first() const { return rank_ == 0; }

  void barrier() const;
  /// Each rank ends with the sum over all.
  void sum(std::span<float> values) const;
  void sum(std::span<double> values) const;
  void sum(std::span<uint64_t> values) const;
  template <typename Number>
  Number total(Number value) const {
    sum(std::span(&value, 1));
    return value;
  }
  void broadcast(std::span<std::byte> bytes) const;
  /// Every rank's values, in rank order.
  std::vector<float> concatenate(std::span<const float> values) const;
  std::vector<std::string> gather(const std::string& text) const;
  /// Sends `outgoing[r]` to rank r and fills `incoming[r]` from it.
  void exchange(const std::vector<std::span<const std::byte>>& outgoing,
                const std::vector<std::span<std::byte>>& incoming) const;

 private:
  explicit Ranks(bool whole_world);

  bool whole_world_;
  int rank_ = 0;
  int size_ = 1;
};

/// This rank's place among those that share its host.
struct HostShare {
  int index = 0;
  int count = 1;
  int hosts = 1;
};

HostShare share_of_host(const Ranks& ranks);

std::string mpi_version();

/// Runs a workload's body between MPI's start and end. An exception on any rank is logged as the
/// cause and ends all ranks, so that none is left waiting for it.
int run_ranks(std::string_view program, const std::function<int(const Ranks&)>& body);

/// Logs an exception as the cause, and ends all ranks at once. A body calls this itself where
/// unwinding first could block, as freeing GPU memory does while a collective waits for a peer.
[[noreturn]] void abort_ranks(std::string_view program, const std::exception& error);

/// Logs why this rank gives up, both for people and as a record for the harness.
void log_failure(std::string_view program, const Ranks& ranks, std::string_view cause);

}  // namespace mlbench
