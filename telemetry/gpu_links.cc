#include <climits>

#include "telemetry/gpu.h"

namespace mlbench::telemetry {
namespace {

constexpr int kPcieSent = 0;
constexpr int kPcieReceived = 1;
constexpr unsigned kNvlinkSentField = 138;
constexpr unsigned kNvlinkReceivedField = 139;
constexpr unsigned kAllLinks = UINT_MAX;

Reading active_nvlinks(const Gpu& gpu, unsigned links) {
  Reading active;
  for (unsigned link = 0; link < links; ++link) {
    if (const Reading state = gpu.number("nvmlDeviceGetNvLinkState", link)) {
      active = active.value_or(0) + (*state == 1 ? 1 : 0);
    }
  }
  return active;
}

}  // namespace

std::vector<Sensor> gpu_link_sensors(const Gpu& gpu) {
  const auto plain = [gpu](const char* function) { return [=] { return gpu.number(function); }; };
  const auto pcie_rate = [gpu](int direction) {
    return [=] { return scaled(gpu.number("nvmlDeviceGetPcieThroughput", direction), 1024); };
  };
  const auto nvlink_bytes = [gpu](unsigned field) {
    return [=] { return scaled(gpu.nvml->field(gpu.device, field, kAllLinks), 1024); };
  };
  std::vector<Sensor> sensors;
  const auto links =
      static_cast<unsigned>(gpu.nvml->field(gpu.device, kNvlinkCountField).value_or(0));
  if (links > 0) {
    sensors = {{{"gpu_nvlink_sent_bytes", gpu.index, "Data sent over all NVLinks", true},
                nvlink_bytes(kNvlinkSentField)},
               {{"gpu_nvlink_received_bytes", gpu.index, "Data received over all NVLinks", true},
                nvlink_bytes(kNvlinkReceivedField)},
               {{"gpu_nvlinks_active", gpu.index, "NVLinks that are up"},
                [gpu, links] { return active_nvlinks(gpu, links); }}};
  }
  // The rates go last, as each takes 20 ms. NVML's counts of PCIe bytes wrap unannounced.
  sensors.insert(
      sensors.end(),
      {{{"gpu_pcie_generation", gpu.index, "Generation of the PCIe link; lower when idle"},
        plain("nvmlDeviceGetCurrPcieLinkGeneration")},
       {{"gpu_pcie_lanes", gpu.index, "Width of the PCIe link"},
        plain("nvmlDeviceGetCurrPcieLinkWidth")},
       {{"gpu_pcie_replays", gpu.index, "PCIe packets that were sent again", true},
        plain("nvmlDeviceGetPcieReplayCounter")},
       {{"gpu_pcie_sent_bytes_per_second", gpu.index, "PCIe traffic from the GPU, over 20 ms"},
        pcie_rate(kPcieSent)},
       {{"gpu_pcie_received_bytes_per_second", gpu.index, "PCIe traffic to the GPU, over 20 ms"},
        pcie_rate(kPcieReceived)}});
  return sensors;
}

}  // namespace mlbench::telemetry
