#pragma once

#include "telemetry/nvml.h"
#include "telemetry/sensors.h"

namespace mlbench::telemetry {

inline constexpr int kSmClock = 1;
inline constexpr unsigned kNvlinkCountField = 91;

/// One GPU, as its sensors ask it.
struct Gpu {
  std::shared_ptr<const Nvml> nvml;
  Nvml::Device device = nullptr;
  std::string index;

  /// Calls `function(device, arguments..., Number*)`.
  template <typename Number = unsigned, typename... Arguments>
  Reading number(const char* function, Arguments... arguments) const {
    return scaled(nvml->get<Number>(function, device, arguments...));
  }
};

/// Power, energy, temperatures, clocks and what holds them down, utilisation and memory.
std::vector<Sensor> gpu_load_sensors(const Gpu& gpu);
/// ECC errors and remapped rows.
std::vector<Sensor> gpu_error_sensors(const Gpu& gpu);
std::vector<Sensor> gpu_xid_sensors(const Gpu& gpu);
/// Who else is on the GPU.
std::vector<Sensor> gpu_process_sensors(const Gpu& gpu, const Path& proc);
/// PCIe and NVLink.
std::vector<Sensor> gpu_link_sensors(const Gpu& gpu);

}  // namespace mlbench::telemetry
