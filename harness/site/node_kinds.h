#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace mlbench::site {

/// Nodes that are alike, within one of Slurm's partitions.
struct NodeKind {
  std::string partition;
  bool is_default = false;
  bool is_up = false;  ///< Whether the partition starts jobs.
  int64_t nodes = 0;
  int64_t cpus = 0;
  int64_t sockets = 0;
  std::string resources;  ///< As in "gpu:h100:8(S:0,1),shard:32".
  std::string time_limit;

  int64_t gpus() const;
  std::string describe() const;
};

/// Asks sinfo. Throws InputError if it fails or lists none.
std::vector<NodeKind> list_node_kinds();

/// The kind with the most GPUs in all, within `partition` or else among those that are up.
const NodeKind& choose(const std::vector<NodeKind>& kinds, const std::string& partition);

}  // namespace mlbench::site
