#pragma once

#include <optional>
#include <string>
#include <vector>

#include "telemetry/source.h"

namespace mlbench::inventory {

/// Something that should be alike on all nodes.
struct Fact {
  std::string name;
  std::optional<int> gpu;
  std::string value;

  /// "driver" or "gpu3.vbios".
  std::string key() const;
};

struct Inventory {
  std::vector<Fact> facts;
  int gpus = 0;  ///< Those that answered.
  bool has_infiniband = false;
};

/// From a node's facts and the state of its GPUs' links, which are named as the monitor names them.
/// What differs between healthy nodes is left out or rounded.
Inventory make_inventory(const telemetry::Facts& raw);

/// Of this node. Every GPU counts, whichever this rank is bound to.
Inventory take_inventory();

}  // namespace mlbench::inventory
