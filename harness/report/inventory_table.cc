#include <algorithm>

#include "harness/analysis/provenance.h"
#include "harness/report/acceptance_sections.h"
#include "launchers/hostlist.h"
#include "support/printable.h"

namespace mlbench::report {
namespace {

using PlacesByValue = std::map<std::string, std::set<Place>>;

/// Describes the nodes or GPUs that share one value of a fact. For the usual value it only counts
/// them, and for any other value it also names them.
std::string owners_of(const std::set<Place>& places, bool is_usual) {
  std::string count = count_of(std::ssize(places), places.begin()->noun());
  if (is_usual) return count;
  if (places.size() == 1) return places.begin()->describe();
  Strings nodes;
  for (const Place& place : places) nodes.push_back(place.node);
  return count + ": " + shortened(compress_hostlist(nodes), 120);
}

void add_item(const std::string& item, const PlacesByValue& by_value, Grid& grid) {
  constexpr size_t kMostValues = 5;
  std::vector<const PlacesByValue::value_type*> values;
  for (const auto& entry : by_value) values.push_back(&entry);
  const auto count = [](const auto* entry) { return entry->second.size(); };
  std::ranges::stable_sort(values, std::greater(), count);
  const bool has_usual = values.size() == 1 || count(values[0]) > count(values[1]);
  for (size_t i = 0; i < std::min(values.size(), kMostValues); ++i) {
    const bool is_usual = i == 0 && has_usual;
    if (!is_usual) grid.looks[{grid.rows.size(), 1}].tone = Tone::kWarning;
    // Values that differ are shown exactly, since rounding could hide the difference.
    const auto [name, value] = values.size() == 1 ? analysis::readable_fact(item, values[i]->first)
                                                  : std::pair(item, values[i]->first);
    grid.rows.push_back({i == 0 ? shortened(name, 80) : "", shortened(value, 120),
                         owners_of(values[i]->second, is_usual)});
  }
  if (values.size() > kMostValues) {
    grid.rows.push_back({"", fmt::format("and {} more", values.size() - kMostValues)});
  }
}

}  // namespace

Section inventory_section(const std::vector<const Run*>& runs) {
  // The facts of nodes come before those of GPUs.
  std::map<std::pair<bool, std::string>, PlacesByValue> items;
  std::map<std::string, Strings> versions;
  for (const Run* run : runs) {
    for (const checks::Fact& fact : run->observed.facts) {
      if (fact.place.node.empty()) continue;
      const std::string model = fact.hardware.empty() ? "" : " on " + fact.hardware;
      items[{fact.place.gpu.has_value(), fact.name + model}][fact.value].insert(fact.place);
    }
    for (const auto& [key, value] : run->facts) {
      if (key.first.empty() && !contains(versions[key.second], value)) {
        versions[key.second].push_back(value);
      }
    }
  }
  Section section{.title = "Inventory",
                  .grid = {.headings = {"Item", "Value", "Found on"}, .fits_page = true}};
  for (const auto& [key, by_value] : items) {
    add_item((key.first ? "GPU " : "") + key.second, by_value, section.grid);
  }
  for (const auto& [name, values] : versions) {
    section.grid.rows.push_back({name, shortened(join(values, "; "), 200), "the runs"});
  }
  return section;
}

}  // namespace mlbench::report
