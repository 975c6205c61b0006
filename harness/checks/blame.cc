#include "harness/checks/blame.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "launchers/hostlist.h"

namespace mlbench::checks {
namespace {

using Group = std::vector<const Check*>;

Place undirected(const Place& link) {
  return {std::min(link.node, link.peer), std::max(link.node, link.peer)};
}

struct Tally {
  int links = 0;
  int failed = 0;
  const Check* example = nullptr;

  /// 0 unless it is enough to blame the node.
  double guilt() const { return failed >= 2 && 2 * failed > links ? 1.0 * failed / links : 0; }
};

std::map<std::string, Tally> tally_by_node(const Group& group) {
  std::map<Place, const Check*> links;
  for (const Check* check : group) {
    if (!check->place.is_link() || check->outcome == Outcome::kSkipped) continue;
    const Check*& worst = links[undirected(check->place)];
    if (worst == nullptr || !worst->failed()) worst = check;
  }
  std::map<std::string, Tally> tallies;
  for (const auto& [link, check] : links) {
    for (Tally* tally : {&tallies[link.node], &tallies[link.peer]}) {
      ++tally->links;
      if (check->failed() && tally->failed++ == 0) tally->example = check;
    }
  }
  return tallies;
}

/// The worst go first and take their links with them, which clears the peers that they dragged
/// down.
void blame_nodes(Group& group, std::vector<Check>& condensed) {
  while (true) {
    const std::map<std::string, Tally> tallies = tally_by_node(group);
    double worst = 0;
    for (const auto& [node, tally] : tallies) worst = std::max(worst, tally.guilt());
    if (worst == 0) return;
    std::set<std::string> blamed;
    for (const auto& [node, tally] : tallies) {
      if (tally.guilt() < worst) continue;
      Check& check = condensed.emplace_back(*tally.example);
      check.detail = fmt::format("{} of its {} links fail, such as {}: {}", tally.failed,
                                 tally.links, check.place.describe(), check.detail);
      check.place = {node};
      blamed.insert(node);
    }
    std::erase_if(group, [&](const Check* check) {
      const Place& place = check->place;
      return place.is_link() && (blamed.contains(place.node) || blamed.contains(place.peer));
    });
  }
}

void condense_group(Group group, std::vector<Check>& condensed) {
  blame_nodes(group, condensed);
  // By outcome and reason: the example's index, and the places that it stands for.
  std::map<std::pair<Outcome, std::string>, std::pair<size_t, std::set<Place>>> told;
  for (const Check* check : group) {
    if (check->failed()) condensed.push_back(*check);
  }
  for (const Check* check : group) {
    if (check->failed()) continue;
    const bool skipped = check->outcome == Outcome::kSkipped;
    auto& [index, places] = told[{check->outcome, skipped ? check->detail : ""}];
    if (places.empty()) {
      index = condensed.size();
      condensed.push_back(*check);
    }
    places.insert(check->place);
    condensed[index].places = static_cast<int>(places.size());
  }
}

}  // namespace

std::vector<Check> condense(const std::vector<Check>& checks) {
  std::vector<Group> groups;
  std::map<std::string, size_t> index_by_title;
  for (const Check& check : checks) {
    const auto [entry, is_new] = index_by_title.try_emplace(check.title(), groups.size());
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(&check);
  }
  std::vector<Check> condensed;
  for (Group& group : groups) condense_group(std::move(group), condensed);
  return condensed;
}

Culprits culprits_of(const std::vector<Check>& checks) {
  std::set<std::string> nodes;
  std::set<Place> links;
  for (const Check& check : checks) {
    if (!check.failed() || check.place.node.empty()) continue;
    if (check.place.is_link()) {
      links.insert(undirected(check.place));
    } else {
      nodes.insert(check.place.node);
    }
  }
  std::erase_if(links, [&](const Place& link) {
    return nodes.contains(link.node) || nodes.contains(link.peer);
  });
  return {in_host_order({nodes.begin(), nodes.end()}), {links.begin(), links.end()}};
}

}  // namespace mlbench::checks
