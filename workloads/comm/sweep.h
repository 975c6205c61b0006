#pragma once

#include <optional>
#include <string>
#include <vector>

#include "workloads/comm/transport.h"
#include "workloads/common/check_program.h"

namespace mlbench::comm {

/// What to measure with one library.
struct Sweep {
  std::string library;  ///< "mpi" or "nccl"
  std::vector<Operation> operations;
  int64_t min_bytes;
  int64_t max_bytes;
  int factor;
  double seconds;  ///< For each size.

  /// From the smallest size by the factor, ending with the largest. No two are alike.
  std::vector<Exchange> exchanges(Operation operation, int ranks) const;
  /// What each of a transport's buffers must hold.
  int64_t buffer_words(int ranks) const;
};

/// Prints a table for each operation, and notes its metrics and faults. Collective.
void run_sweep(Check& check, Transport& transport, const Sweep& sweep, std::optional<int> gpu);

}  // namespace mlbench::comm
