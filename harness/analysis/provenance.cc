#include "harness/analysis/provenance.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "harness/analysis/wording.h"
#include "harness/archive/secrets.h"
#include "harness/config/config_script.h"
#include "harness/mlperf/json_file.h"
#include "support/units.h"

namespace mlbench::analysis {
namespace {

/// The same for all devices of a kind: "gpu.vbios" for "gpu3.vbios", "network.mtu" for
/// "network.eth0.mtu". Empty for what only tells one device from another.
std::string common_name(const std::string& name) {
  if (name == "host" || name.starts_with("rank_") || name.ends_with(".uuid") ||
      name.ends_with(".pci_address")) {
    return "";
  }
  if (name.starts_with("gpu")) {
    return "gpu" + name.substr(std::min(name.size(), name.find_first_not_of("0123456789", 3)));
  }
  if (name.starts_with("infiniband.") || name.starts_with("network.")) {
    return name.substr(0, name.find('.')) + name.substr(name.rfind('.'));
  }
  return name;
}

bool is_hardware(const std::string& name) {
  static const Strings kKinds = {"product", "architecture", "cpu",     "cpus",       "memory_bytes",
                                 "gpu",     "accelerator",  "network", "infiniband", "device"};
  return contains(kKinds, name.substr(0, name.find('.')));
}

/// Moves the unit from a name such as "memory_bytes" to its value.
std::pair<std::string, std::string> readable(const std::string& name, const std::string& value) {
  const std::optional<double> number = parse_number(value);
  const size_t cut = name.rfind('_');
  if (!number || cut == name.npos) return {name, value};
  const std::string_view unit = std::string_view(name).substr(cut + 1);
  if (unit == "bytes") return {name.substr(0, cut), format_bytes(*number)};
  if (unit == "hertz") return {name.substr(0, cut), quantity(*number / 1e6, "MHz")};
  if (unit == "watts") return {name.substr(0, cut), figure(*number) + " W"};
  return {name, value};
}

using NodesByValue = std::map<std::string, std::set<std::string>>;

std::string summary_of(const NodesByValue& values) {
  constexpr size_t kMostValues = 4;
  std::vector<std::pair<std::string, std::set<std::string>>> sorted(values.begin(), values.end());
  std::ranges::stable_sort(sorted, std::greater(),
                           [](const auto& one) { return one.second.size(); });
  Strings parts;
  for (const auto& [value, nodes] : sorted) {
    if (parts.size() == kMostValues) {
      parts.push_back(fmt::format("{} more", sorted.size() - kMostValues));
      break;
    }
    Strings names(nodes.begin(), nodes.end());
    std::ranges::sort(names, natural_less);
    parts.push_back(nodes == sorted[0].second ? value : value + " on " + listing(names, 3));
  }
  return join(parts, "; ");
}

}  // namespace

void Provenance::add_settings(const Settings& settings) {
  for (const auto& [key, setting] : settings.all()) {
    if (key == "seed" || setting.text().empty()) continue;
    std::string& value = configuration[key] = join(setting.items, " ");
    if (names_a_secret(key.substr(key.rfind('.') + 1))) value = "(hidden)";
    archiving::SecretMask().apply(value, /*is_json=*/false);
  }
}

void Provenance::add_facts(const std::vector<ProvenanceRow>& rows) {
  std::map<std::pair<bool, std::string>, NodesByValue> facts;
  for (const ProvenanceRow& row : rows) {
    const std::string common = common_name(row.name);
    if (common.empty() || row.value.empty()) continue;
    const auto [name, value] = readable(common, row.value);
    std::set<std::string>& nodes = facts[{is_hardware(common), name}][value];
    if (!row.node.empty()) nodes.insert(row.node);
  }
  for (auto& [key, values] : facts) {
    // A workload's word for the whole run yields to what the nodes themselves say.
    const auto of_no_node = [](const auto& value) { return value.second.empty(); };
    if (!std::ranges::all_of(values, of_no_node)) std::erase_if(values, of_no_node);
    (key.first ? hardware : software)[key.second] = summary_of(values);
  }
}

void Provenance::add_system_description(const Path& file) {
  static const Facts kOurNames = {
      {"number_of_nodes", "nodes"},         {"accelerators_per_node", "gpus_per_node"},
      {"accelerator_model_name", "gpu"},    {"accelerator_memory_capacity", "gpu.memory"},
      {"host_processor_model_name", "cpu"}, {"host_memory_capacity", "memory"},
      {"nvidia_kernel_driver", "driver"}};
  const auto put = [](Facts& area, std::string name, const mllog::Value& value) {
    const std::string text(trim(value.text().value_or(value.is_null() ? "" : value.to_json())));
    if (name.ends_with("_version")) name.erase(name.rfind('_'));
    if (!text.empty()) area[kOurNames.contains(name) ? kOurNames.at(name) : name] = text;
  };
  const mllog::Value description = mlperf::read_json_object(file);
  for (const auto& [name, value] : description.members()) {
    if (name == "other_software_stack" && !value.members().empty()) {
      for (const auto& [package, version] : value.members()) put(software, package, version);
    } else if (name.starts_with("framework") || name == "other_software_stack" ||
               name == "operating_system" || name == "sw_notes") {
      put(software, name, value);
    } else if (name.starts_with("host_") || name.starts_with("accelerator") ||
               name == "number_of_nodes" || name == "cooling" || name == "hw_notes") {
      put(hardware, name, value);
    }
  }
}

}  // namespace mlbench::analysis
