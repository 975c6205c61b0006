#pragma once

#include "harness/checks/check.h"

namespace mlbench::checks {

/// Fails the nodes that lack a fact's commonest value. A GPU is compared with those of its index,
/// or if there is only one node, with its other GPUs of the same `model`.
std::vector<Check> check_facts(const std::vector<Fact>& facts, const Strings& ignored);

}  // namespace mlbench::checks
