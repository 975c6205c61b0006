#pragma once

#include "harness/checks/check.h"

namespace mlbench::checks {

/// Turns a result for each place into what one would want to read. Of each kind and name, the
/// passes become one check, as do skips of one reason, and a node's many failed links become a
/// failure of the node.
std::vector<Check> condense(const std::vector<Check>& checks);

struct Culprits {
  Strings nodes;
  std::vector<Place> links;  ///< Between nodes that are sound.
};

/// Of condensed checks.
Culprits culprits_of(const std::vector<Check>& checks);

}  // namespace mlbench::checks
