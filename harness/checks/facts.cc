#include "harness/checks/facts.h"

#include <fmt/core.h>

#include <map>
#include <set>

#include "launchers/hostlist.h"

namespace mlbench::checks {
namespace {

/// Nothing stands for a fact that a node did not log.
using Value = std::optional<std::string>;
using NodesByValue = std::map<Value, Strings>;

std::string quoted(const Value& value) { return value ? '\'' + *value + '\'' : "absent"; }

/// Null if several are as common.
const NodesByValue::value_type* commonest(const NodesByValue& nodes) {
  const NodesByValue::value_type* best = nullptr;
  size_t most = 0;
  for (const auto& entry : nodes) {
    if (entry.second.size() >= most) best = entry.second.size() > most ? &entry : nullptr;
    most = std::max(most, entry.second.size());
  }
  return best;
}

void compare(const std::string& name, std::optional<int> gpu, const NodesByValue& nodes,
             std::vector<Check>& checks) {
  const auto* usual = commonest(nodes);
  if (usual == nullptr) {
    Strings sides;
    for (const auto& [value, those] : nodes) {
      sides.push_back(fmt::format("{} on {}", quoted(value), compress_hostlist(those)));
    }
    checks.push_back({"fact", name, Outcome::kFailed, {.gpu = gpu}, join(sides, ", but ")});
    return;
  }
  for (const auto& [value, those] : nodes) {
    const bool alike = value == usual->first;
    if (alike && !value) continue;
    const std::string detail =
        alike ? *value
              : fmt::format("{}, but {} on {}", quoted(value), quoted(usual->first),
                            count_of(std::ssize(usual->second), "node"));
    for (const std::string& node : those) {
      checks.push_back(
          {"fact", name, alike ? Outcome::kPassed : Outcome::kFailed, {node, "", gpu}, detail});
    }
  }
}

}  // namespace

std::vector<Check> check_facts(const std::vector<Fact>& facts, const Strings& ignored) {
  std::set<std::string> nodes;
  std::map<std::pair<std::string, std::optional<int>>, std::map<std::string, std::string>> values;
  for (const Fact& fact : facts) {
    if (fact.place.node.empty()) continue;
    nodes.insert(fact.place.node);
    if (matches_any(ignored, fact.name)) continue;
    values[{fact.name, fact.place.gpu}][fact.place.node] = fact.value;
  }
  if (nodes.size() == 1) return {{"fact", "", Outcome::kSkipped, {}, "one node has no peer"}};

  std::vector<Check> checks;
  for (const auto& [subject, by_node] : values) {
    NodesByValue by_value;
    for (const std::string& node : nodes) {
      by_value[by_node.contains(node) ? Value(by_node.at(node)) : std::nullopt].push_back(node);
    }
    compare(subject.first, subject.second, by_value, checks);
  }
  return checks;
}

}  // namespace mlbench::checks
