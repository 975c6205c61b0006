#include "workloads/inventory/facts.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "telemetry/sampler.h"

namespace mlbench::inventory {
namespace {

const Strings kUnique = {"host", "uuid", "pci_address"};
/// Not the PCIe generation, which an idle GPU lowers.
const Strings kLinkStates = {"pcie_lanes", "nvlinks_active"};

/// Firmware and kernel keep a little more of one node's memory than of another's. The step is well
/// below one module.
std::string rounded_memory(uint64_t bytes) {
  constexpr uint64_t kGibibyte = 1 << 30;
  const uint64_t step = std::max(std::bit_floor(bytes) / 256, kGibibyte);
  return fmt::format("{} GiB", (bytes + step / 2) / step * step / kGibibyte);
}

Fact fact_of(const std::string& key, const std::string& value) {
  const size_t dot = key.find('.');
  if (key.starts_with("gpu")) {
    if (const auto gpu = parse_integer(key.substr(0, dot).substr(3)))
      return {dot == std::string::npos ? "model" : key.substr(dot + 1), *gpu, value};
  }
  if (const auto bytes = parse_number(value); bytes && key == "memory_bytes")
    return {"memory", std::nullopt, rounded_memory(static_cast<uint64_t>(*bytes))};
  return {key, std::nullopt, value};
}

}  // namespace

std::string Fact::key() const { return gpu ? fmt::format("gpu{}.{}", *gpu, name) : name; }

Inventory make_inventory(const telemetry::Facts& raw) {
  Inventory inventory;
  for (const auto& [key, value] : raw) {
    const Fact fact = fact_of(key, value);
    if (contains(kUnique, fact.name)) continue;
    inventory.gpus += fact.gpu && fact.name == "model" ? 1 : 0;
    inventory.has_infiniband |= key.starts_with("infiniband.");
    inventory.facts.push_back(fact);
  }
  inventory.facts.push_back({"gpus", std::nullopt, std::to_string(inventory.gpus)});
  return inventory;
}

Inventory take_inventory() {
  unsetenv("CUDA_VISIBLE_DEVICES");
  telemetry::Node node = telemetry::open_node({.kinds = {"cpu", "memory", "gpu", "infiniband"}});
  telemetry::Sampler sampler(node.sources);
  const std::vector<telemetry::Reading> readings = sampler.sample().readings;
  for (size_t i = 0; i < readings.size(); ++i) {
    const telemetry::Series& series = sampler.series()[i];
    const std::string name = series.name.substr(series.name.find('_') + 1);
    if (series.of_gpu() && contains(kLinkStates, name) && readings[i])
      node.facts[fmt::format("gpu{}.{}", series.device, name)] = fmt::format("{}", *readings[i]);
  }
  return make_inventory(node.facts);
}

}  // namespace mlbench::inventory
