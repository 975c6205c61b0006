#include "harness/site/node_kinds.h"

#include <algorithm>
#include <tuple>

#include "harness/site/programs.h"
#include "support/error.h"

namespace mlbench::site {

int64_t NodeKind::gpus() const {
  int64_t count = 0;
  for (const std::string_view resource : split(resources, ',')) {
    const auto parts = split(resource.substr(0, resource.find('(')), ':');
    if (parts.front() == "gpu") count += parse_integer(parts.back()).value_or(1);
  }
  return count;
}

std::string NodeKind::describe() const {
  return fmt::format("{}: {} with {} and {}{}", partition, count_of(nodes, "node"),
                     count_of(cpus, "CPU"), count_of(gpus(), "GPU"),
                     is_up ? "" : " (the partition is not up)");
}

std::vector<NodeKind> list_node_kinds() {
  const Answer answer =
      ask(Strings{"sinfo", "--noheader", "--exact", "--format=%P|%D|%c|%X|%G|%l|%a"});
  if (!answer.ok)
    throw InputError("sinfo failed: {}; --launcher local describes this host", answer.cause());
  std::vector<NodeKind> kinds;
  for (const std::string_view line : split(answer.output, '\n')) {
    const auto fields = split(line, '|');
    if (fields.size() != 7) continue;
    const auto number = [&](int index) { return parse_integer(fields[index]).value_or(0); };
    const NodeKind kind{.partition = replace_all(fields[0], "*", ""),
                        .is_default = fields[0].ends_with('*'),
                        .is_up = fields[6] == "up",
                        .nodes = number(1),
                        .cpus = number(2),
                        .sockets = number(3),
                        .resources = std::string(fields[4]),
                        .time_limit = std::string(fields[5])};
    // sinfo also tells nodes apart by what does not matter here, such as their memory.
    const auto same = std::find_if(kinds.begin(), kinds.end(), [&](const NodeKind& other) {
      return std::tie(other.partition, other.cpus, other.resources) ==
             std::tie(kind.partition, kind.cpus, kind.resources);
    });
    if (same != kinds.end()) {
      same->nodes += kind.nodes;
    } else if (kind.nodes > 0) {
      kinds.push_back(kind);
    }
  }
  if (kinds.empty()) throw InputError("sinfo lists no nodes");
  return kinds;
}

const NodeKind& choose(const std::vector<NodeKind>& kinds, const std::string& partition) {
  const auto merit = [&](const NodeKind& kind) {
    return std::tuple(kind.partition == partition, kind.is_up, kind.nodes * kind.gpus(),
                      kind.is_default, kind.nodes);
  };
  const NodeKind& best =
      *std::max_element(kinds.begin(), kinds.end(),
                        [&](const auto& a, const auto& b) { return merit(a) < merit(b); });
  if (partition.empty() || best.partition == partition) return best;
  Strings known;
  for (const NodeKind& kind : kinds) {
    if (!contains(known, kind.partition)) known.push_back(kind.partition);
  }
  throw InputError("there is no partition '{}'{}\nKnown: {}", partition,
                   did_you_mean(partition, known), join(known, ", "));
}

}  // namespace mlbench::site
