#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/analysis/finding.h"
#include "harness/analysis/run.h"

namespace mlbench::analysis {

struct FaultKind {
  /// What it can explain of a trial.
  enum class Effect { kSlowness, kFailure, kNone };

  const char* name;
  Effect effect;
  const char* of_many;  ///< Follows "12 GPUs": "were thermally throttled".
  const char* advice;
};

/// Something that was wrong in one place during one trial.
struct Fault {
  const FaultKind* kind = nullptr;
  Place place;
  std::optional<int> trial;  ///< Absent outside the trials.
  double size = 0;           ///< Positive, and greater for a worse one of its kind.
  /// "was thermally throttled for 41% of", to be followed by "trial 2" or "it".
  std::string predicate;
  Strings evidence;
  std::string subject = place.name();
  std::string noun = place.gpu.empty() ? "node" : "GPU";
};

using Faults = std::vector<Fault>;

/// Throttling, lowered power limits, slow clocks and other processes.
void add_gpu_faults(const Run& run, Faults& faults);
/// ECC and Xid errors.
void add_error_faults(const Run& run, Faults& faults);
/// PCIe, NVLink and InfiniBand.
void add_link_faults(const Run& run, Faults& faults);
/// NCCL's use of TCP between nodes.
void add_socket_faults(const Run& run, Faults& faults);
/// Stragglers and input stalls.
void add_rank_faults(const Run& run, Faults& faults);

}  // namespace mlbench::analysis
