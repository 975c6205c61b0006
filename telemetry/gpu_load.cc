#include "telemetry/gpu.h"

namespace mlbench::telemetry {
namespace {

constexpr int kDieSensor = 0;
constexpr int kMemoryClock = 2;
constexpr unsigned kMemoryTemperatureField = 82;

struct Utilization {
  unsigned gpu_percent;
  unsigned memory_percent;
};

struct VersionedTemperature {
  unsigned version = sizeof(VersionedTemperature) | 1U << 24;
  int sensor = kDieSensor;
  int celsius = 0;
};

struct ClockEvent {
  const char* series;
  const char* help;
  unsigned long long bits;
};

constexpr ClockEvent kClockEvents[] = {
    {"gpu_throttle_power_cap", "1 while the power limit holds the clocks down", 0x4},
    {"gpu_throttle_thermal", "1 while heat holds the clocks down", 0x20 | 0x40},
    {"gpu_throttle_hardware", "1 while the hardware halves the clocks, or more", 0x8},
    {"gpu_throttle_power_brake", "1 while the power supply's brake is on", 0x80},
    {"gpu_throttle_clock_setting", "1 while a clock setting holds the clocks down", 0x2},
};

// CUDA 13 deprecates the first call of each of these pairs, and older drivers lack the second.

Reading temperature(const Gpu& gpu) {
  if (const Reading celsius = gpu.number("nvmlDeviceGetTemperature", kDieSensor)) return celsius;
  const auto answer = gpu.nvml->get<VersionedTemperature>("nvmlDeviceGetTemperatureV", gpu.device);
  return answer ? Reading(answer->celsius) : std::nullopt;
}

std::optional<unsigned long long> clock_events(const Gpu& gpu) {
  const auto ask = [&](const char* function) {
    return gpu.nvml->get<unsigned long long>(function, gpu.device);
  };
  const auto reasons = ask("nvmlDeviceGetCurrentClocksThrottleReasons");
  return reasons ? reasons : ask("nvmlDeviceGetCurrentClocksEventReasons");
}

}  // namespace

std::vector<Sensor> gpu_load_sensors(const Gpu& gpu) {
  const auto in_units = [gpu](double factor, const char* function, auto... arguments) {
    return [=] { return scaled(gpu.number(function, arguments...), factor); };
  };
  const auto energy = [gpu] {
    return scaled(gpu.number<unsigned long long>("nvmlDeviceGetTotalEnergyConsumption"), 1e-3);
  };
  const auto memory_temperature = [gpu] {
    const Reading celsius = gpu.nvml->field(gpu.device, kMemoryTemperatureField);
    return celsius > 0 ? celsius : std::nullopt;  // Boards without the sensor answer 0.
  };
  const auto utilization = [gpu] {
    const auto rates = gpu.nvml->get<Utilization>("nvmlDeviceGetUtilizationRates", gpu.device);
    return rates ? Reading(rates->gpu_percent / 100.0) : std::nullopt;
  };
  const auto memory_used = [gpu] {
    const auto memory = gpu.nvml->get<Nvml::Memory>("nvmlDeviceGetMemoryInfo", gpu.device);
    return memory ? Reading(memory->used) : std::nullopt;
  };
  // Energy goes first, to be read nearest to the sample's time.
  std::vector<Sensor> sensors = {
      {{"gpu_energy_joules", gpu.index, "Energy used since the driver was loaded", true}, energy},
      {{"gpu_power_watts", gpu.index, "Power draw of the board"},
       in_units(1e-3, "nvmlDeviceGetPowerUsage")},
      {{"gpu_power_limit_watts", gpu.index, "The power limit that is enforced"},
       in_units(1e-3, "nvmlDeviceGetEnforcedPowerLimit")},
      {{"gpu_temperature_celsius", gpu.index, "Temperature of the die"},
       [gpu] { return temperature(gpu); }},
      {{"gpu_memory_temperature_celsius", gpu.index, "Temperature of the memory"},
       memory_temperature},
      {{"gpu_sm_clock_hertz", gpu.index, "Clock of the multiprocessors"},
       in_units(1e6, "nvmlDeviceGetClockInfo", kSmClock)},
      {{"gpu_memory_clock_hertz", gpu.index, "Clock of the memory"},
       in_units(1e6, "nvmlDeviceGetClockInfo", kMemoryClock)},
      {{"gpu_utilization_ratio", gpu.index, "Share of the time in which any kernel ran"},
       utilization},
      {{"gpu_memory_used_bytes", gpu.index, "Memory that is reserved or allocated"}, memory_used}};

  // The first of these sensors asks for all, so that they tell of one moment.
  const auto reasons = std::make_shared<std::optional<unsigned long long>>();
  for (const ClockEvent& event : kClockEvents) {
    const auto read = [gpu, reasons, bits = event.bits, asks = &event == kClockEvents] {
      if (asks) *reasons = clock_events(gpu);
      return *reasons ? Reading((**reasons & bits) != 0) : std::nullopt;
    };
    sensors.push_back({{event.series, gpu.index, event.help}, read});
  }
  return sensors;
}

}  // namespace mlbench::telemetry
