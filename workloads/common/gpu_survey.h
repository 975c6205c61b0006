#pragma once

// Which GPUs a check has. This exists in builds without CUDA too.

#include <string>
#include <vector>

#include "workloads/common/check_program.h"

namespace mlbench {

struct NodeGpu {
  int ordinal;  ///< CUDA's number for it in this process.
  int index;    ///< Its place on the node in the order of PCI addresses, as nvidia-smi has it.
};

struct GpuSurvey {
  /// Why this node's GPU tests are skipped; empty if they are not.
  std::string why_none;
  /// Those that this rank can see, by ordinal.
  std::vector<NodeGpu> visible;
  /// Those that it is to test. Each of the node's GPUs goes to one rank.
  std::vector<NodeGpu> own;
};

/// Collective. Throws Error if the node has fewer GPUs than it should: a dead driver is no reason
/// to skip.
GpuSurvey survey_gpus(const Check& check);

/// The same from PCI addresses: those that each of a node's ranks sees, by ordinal, and those that
/// its driver knows, of which the job may have only some. `rank` counts on the node.
GpuSurvey share_gpus(const std::string& node, const std::vector<Strings>& seen_by_rank,
                     const Strings& installed, int rank, int gpus_per_node);

}  // namespace mlbench
