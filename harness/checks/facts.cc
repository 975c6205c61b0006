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
/// How many places of any node have each value of a fact.
using Census = std::map<Value, size_t>;

std::string quoted(const Value& value) { return value ? '\'' + *value + '\'' : "absent"; }

/// The nodes' other GPUs settle a tie. Null if several are still as common.
const NodesByValue::value_type* commonest(const NodesByValue& nodes, const Census& census) {
  const NodesByValue::value_type* best = nullptr;
  std::pair<size_t, size_t> most;
  for (const auto& entry : nodes) {
    const std::pair votes(entry.second.size(), census.at(entry.first));
    if (votes >= most) best = votes > most ? &entry : nullptr;
    most = std::max(most, votes);
  }
  return best;
}

void compare(const std::string& name, std::optional<int> gpu, const NodesByValue& nodes,
             const Census& census, std::vector<Check>& checks) {
  const auto* usual = commonest(nodes, census);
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
  using Subject = std::pair<std::string, std::optional<int>>;
  std::map<Subject, std::map<std::string, std::string>> values;
  for (const Fact& fact : facts) {
    if (fact.place.node.empty()) continue;
    nodes.insert(fact.place.node);
    if (matches_any(ignored, fact.name)) continue;
    values[{fact.name, fact.place.gpu}][fact.place.node] = fact.value;
  }
  if (nodes.size() == 1) return {{"fact", "", Outcome::kSkipped, {}, "one node has no peer"}};

  std::map<Subject, NodesByValue> sides;
  std::map<std::string, Census> censuses;
  for (const auto& [subject, by_node] : values) {
    for (const std::string& node : nodes) {
      const Value value = by_node.contains(node) ? Value(by_node.at(node)) : std::nullopt;
      sides[subject][value].push_back(node);
      ++censuses[subject.first][value];
    }
  }
  std::vector<Check> checks;
  for (const auto& [subject, by_value] : sides) {
    compare(subject.first, subject.second, by_value, censuses.at(subject.first), checks);
  }
  return checks;
}

}  // namespace mlbench::checks
