#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "harness/analysis/fault.h"
#include "harness/analysis/statistics.h"
#include "harness/analysis/wording.h"

namespace mlbench::analysis {
namespace {

using enum FaultKind::Effect;

constexpr FaultKind kPcie{
    "degraded_pcie", kSlowness, "had a degraded PCIe link",
    "Reseat the GPU or its riser, and check the slot's settings in the BIOS."};
constexpr FaultKind kNvlink{
    "degraded_nvlink", kSlowness, "had NVLinks down",
    "nvidia-smi nvlink --status names the links, and the fabric manager's log may say why."};
constexpr FaultKind kInfiniband{
    "degraded_infiniband", kSlowness, "had a degraded InfiniBand link",
    "Look at the port with ibstat or mlxlink, then reseat or replace its cable."};

void add_pcie(const Device& gpu, size_t period, int trial, Faults& faults) {
  constexpr int64_t kLeastBusySamples = 10;
  constexpr double kLeastRate = 0.7;
  constexpr double kMostReplays = 100;  // A good link resends a packet now and then.
  const Tally& lanes = gpu.during(period, "gpu_pcie_lanes").loaded;
  const Tally& generation = gpu.during(period, "gpu_pcie_generation").loaded;
  const double replays = gpu.during(period, "gpu_pcie_replays").increase;
  const auto most_lanes = parse_number(gpu.fact("max_pcie_lanes"));
  const auto best_generation = parse_number(gpu.fact("max_pcie_generation"));
  const std::string resent = fmt::format("{} packets had to be sent again.", figure(replays));

  if (std::min(lanes.count, generation.count) >= kLeastBusySamples && most_lanes &&
      best_generation) {
    // Each generation doubles the rate. A link that is still waking up barely moves the means.
    const double rate =
        *lanes.mean() / *most_lanes * std::exp2(*generation.mean() - *best_generation);
    if (rate < kLeastRate) {
      Strings evidence = {
          fmt::format("Under load the link had {} of its bandwidth.", percent(rate))};
      if (replays > kMostReplays) evidence.push_back(resent);
      faults.push_back(
          {&kPcie, gpu.place, trial, 1 - rate,
           fmt::format("had a PCIe link of Gen{:.0f} x{:.0f}, not Gen{:.0f} x{:.0f}, during",
                       *generation.mean(), lanes.minimum, *best_generation, *most_lanes),
           evidence});
      return;
    }
  }
  if (replays > kMostReplays) {
    faults.push_back(
        {&kPcie, gpu.place, trial, 0.1, "had errors on its PCIe link during", {resent}});
  }
}

/// Cards that could have NVLinks often have no bridge, so only what some GPU had counts as due.
void add_nvlinks(const std::vector<const Device*>& gpus, const Run& run, Faults& faults) {
  constexpr const char* kSeries = "gpu_nvlinks_active";
  Values best;
  for (const Device* gpu : gpus) {
    if (const Tally links = gpu->over_trials(kSeries); links.count > 0)
      best.push_back(links.maximum);
  }
  if (best.empty()) return;
  std::ranges::sort(best);
  const double usual = best[best.size() / 2];
  for (const Device* gpu : gpus) {
    const double own = gpu->over_trials(kSeries).maximum;
    const double due = std::max(usual, own);
    for (size_t period = 0; period < run.trials.size(); ++period) {
      const Tally& links = gpu->during(period, kSeries).all;
      if (links.count == 0 || links.minimum >= due) continue;
      faults.push_back(
          {&kNvlink,
           gpu->place,
           run.trials[period].index(),
           1 - *links.mean() / due,
           fmt::format("had only {:.0f} of {:.0f} NVLinks up during", links.minimum, due),
           {own < due ? fmt::format("Most GPUs of its model had {:.0f}.", due)
                      : fmt::format("At other times it had all {:.0f}.", due)}});
    }
  }
}

std::string gigabits(double bytes_per_second) { return quantity(bytes_per_second * 8e-9, "Gb/s"); }

/// Ports of one name on all nodes. A node's own ports may rightly differ, or be unplugged.
void add_infiniband(const std::vector<const Device*>& ports, size_t period, int trial,
                    Faults& faults) {
  constexpr double kMostErrors = 100;
  constexpr const char* kRate = "infiniband_rate_bytes_per_second";
  constexpr const char* kActive = "infiniband_port_active";
  Values rates;  // 0 for a port that is down.
  for (const Device* port : ports) {
    const Tally& rate = port->during(period, kRate).all;
    if (rate.count > 0)
      rates.push_back(port->during(period, kActive).all.maximum > 0 ? rate.maximum : 0);
  }
  if (rates.empty()) return;
  std::ranges::sort(rates);
  const double usual = rates[rates.size() / 2];

  for (const Device* port : ports) {
    const auto increase = [&](const char* series) { return port->during(period, series).increase; };
    const auto add = [&](double size, const std::string& predicate, const std::string& evidence) {
      faults.push_back({&kInfiniband,
                        port->place,
                        trial,
                        size,
                        predicate + " during",
                        {evidence},
                        fmt::format("port {} of {}", port->port, port->place.node),
                        "port"});
    };
    const Tally& active = port->during(period, kActive).all;
    const Tally& rate = port->during(period, kRate).all;
    const double due = std::max(usual, port->over_trials(kRate).maximum);
    const double breaks =
        increase("infiniband_link_downs") + increase("infiniband_link_recoveries");
    const double errors =
        increase("infiniband_symbol_errors") + increase("infiniband_receive_errors");
    if (active.count == 0) continue;
    if (active.maximum == 0) {
      if (usual > 0) add(1, "was down", "On most nodes that port ran at " + gigabits(usual) + '.');
    } else if (breaks > 0 || active.minimum == 0) {
      add(0.9, "lost its link",
          fmt::format("The port was active for {} of the time, and went down or was retrained {}.",
                      percent(*active.mean()),
                      count_of(std::llround(std::max(breaks, 1.0)), "time")));
    } else if (rate.count > 0 && rate.minimum < 0.9 * due) {
      add(1 - rate.minimum / due,
          fmt::format("ran at {}, not {},", gigabits(rate.minimum), gigabits(due)),
          due > usual ? "The port had the full rate at other times."
                      : "Most nodes had the full rate on that port.");
    } else if (errors > kMostErrors) {
      add(0.1, "had errors on its link",
          fmt::format("The port counted {} bad symbols and packets.", figure(errors)));
    }
  }
}

}  // namespace

void add_link_faults(const Run& run, Faults& faults) {
  std::map<std::string, std::vector<const Device*>> ports_by_name;
  for (const Device& port : run.hardware.ports) ports_by_name[port.port].push_back(&port);
  for (size_t period = 0; period < run.trials.size(); ++period) {
    const int trial = run.trials[period].index();
    for (const Device& gpu : run.hardware.gpus) add_pcie(gpu, period, trial, faults);
    for (const auto& [name, ports] : ports_by_name) add_infiniband(ports, period, trial, faults);
  }
  for (const auto& [model, gpus] : run.hardware.gpus_by_model()) add_nvlinks(gpus, run, faults);
}

}  // namespace mlbench::analysis
