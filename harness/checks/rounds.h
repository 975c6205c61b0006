#pragma once

#include <cstdint>
#include <vector>

#include "harness/checks/check.h"

namespace mlbench::checks {

/// Places that share no node, and so can be tried at the same time.
using Round = std::vector<Place>;

/// Each node once.
std::vector<Round> node_rounds(const Strings& nodes);

/// Each pair once, as in a tournament, or only the first `most` rounds of that unless it is 0.
std::vector<Round> pair_rounds(const Strings& nodes, int64_t most);

/// The sizes of the above. A round too large for one host to start is split, and counts as several.
int64_t count_node_rounds(int64_t nodes);
int64_t count_pair_rounds(int64_t nodes, int64_t most);

}  // namespace mlbench::checks
