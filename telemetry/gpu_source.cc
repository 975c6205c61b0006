#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "support/text.h"
#include "telemetry/nvml.h"
#include "telemetry/source.h"

namespace mlbench::telemetry {
namespace {

using Device = Nvml::Device;

// Values and layouts from nvml.h.
constexpr int kDieSensor = 0;
constexpr int kSmClock = 1;
constexpr int kMemoryClock = 2;
struct Utilization {
  unsigned gpu_percent;
  unsigned memory_percent;
};
struct Memory {
  unsigned long long total;
  unsigned long long free;
  unsigned long long used;
};

template <typename Number>
Reading scaled(std::optional<Number> value, double factor) {
  return value ? Reading(static_cast<double>(*value) * factor) : std::nullopt;
}

struct Sensor {
  const char* name;
  const char* help;
  Reading (*read)(const Nvml&, Device);
  bool counter = false;
};

constexpr Sensor kSensors[] = {
    {"gpu_power_watts", "Power draw of the board",
     [](const Nvml& nvml, Device gpu) {
       return scaled(nvml.get<unsigned>("nvmlDeviceGetPowerUsage", gpu), 1e-3);
     }},
    {"gpu_energy_joules", "Energy used since the driver was loaded",
     [](const Nvml& nvml, Device gpu) {
       return scaled(nvml.get<unsigned long long>("nvmlDeviceGetTotalEnergyConsumption", gpu),
                     1e-3);
     },
     true},
    {"gpu_temperature_celsius", "Temperature of the die",
     [](const Nvml& nvml, Device gpu) {
       return scaled(nvml.get<unsigned>("nvmlDeviceGetTemperature", gpu, kDieSensor), 1);
     }},
    {"gpu_sm_clock_hertz", "Clock of the multiprocessors",
     [](const Nvml& nvml, Device gpu) {
       return scaled(nvml.get<unsigned>("nvmlDeviceGetClockInfo", gpu, kSmClock), 1e6);
     }},
    {"gpu_memory_clock_hertz", "Clock of the memory",
     [](const Nvml& nvml, Device gpu) {
       return scaled(nvml.get<unsigned>("nvmlDeviceGetClockInfo", gpu, kMemoryClock), 1e6);
     }},
    {"gpu_utilization_ratio", "Share of the time in which any kernel ran",
     [](const Nvml& nvml, Device gpu) {
       const auto rates = nvml.get<Utilization>("nvmlDeviceGetUtilizationRates", gpu);
       return rates ? Reading(rates->gpu_percent / 100.0) : std::nullopt;
     }},
    {"gpu_memory_used_bytes", "Memory that is reserved or allocated",
     [](const Nvml& nvml, Device gpu) {
       const auto memory = nvml.get<Memory>("nvmlDeviceGetMemoryInfo", gpu);
       return memory ? Reading(memory->used) : std::nullopt;
     }},
};

int count_visible(int present) {
  const char* chosen = std::getenv("CUDA_VISIBLE_DEVICES");
  if (chosen == nullptr) return present;
  // CUDA reads the list up to its first entry that names no GPU.
  const auto entries = split(chosen, ',');
  const auto invalid =
      std::find_if_not(entries.begin(), entries.end(), [&](std::string_view entry) {
        const int64_t index = parse_integer(trim(entry)).value_or(-1);
        return (index >= 0 && index < present) || entry.starts_with("GPU-") ||
               entry.starts_with("MIG-");
      });
  return std::min(present, static_cast<int>(invalid - entries.begin()));
}

class GpuSource : public Source {
 public:
  std::vector<Series> series() const override {
    std::vector<Series> all;
    for (size_t index = 0; index < gpus_.size(); ++index) {
      for (const Sensor& sensor : kSensors) {
        all.push_back({sensor.name, std::to_string(index), sensor.help, sensor.counter});
      }
    }
    return all;
  }

  Facts facts() const override {
    Facts facts;
    const auto note = [&](const std::string& name, const std::optional<std::string>& value) {
      if (value) facts[name] = *value;
    };
    if (nvml_) note("driver", nvml_->get_text("nvmlSystemGetDriverVersion"));
    for (size_t index = 0; index < gpus_.size(); ++index) {
      const Device gpu = gpus_[index];
      if (gpu == nullptr) continue;
      note(fmt::format("gpu{}", index), nvml_->get_text("nvmlDeviceGetName", gpu));
      note(fmt::format("gpu{}.uuid", index), nvml_->get_text("nvmlDeviceGetUUID", gpu));
      note(fmt::format("gpu{}.vbios", index), nvml_->get_text("nvmlDeviceGetVbiosVersion", gpu));
    }
    return facts;
  }

  std::vector<Reading> sample() override {
    std::vector<Reading> readings;
    for (const Device gpu : gpus_) {
      for (const Sensor& sensor : kSensors) {
        readings.push_back(gpu != nullptr ? sensor.read(*nvml_, gpu) : std::nullopt);
      }
    }
    return readings;
  }

 private:
  std::unique_ptr<Nvml> nvml_ = Nvml::load();
  std::vector<Device> gpus_ = nvml_ ? nvml_->devices() : std::vector<Device>();
};

}  // namespace

std::unique_ptr<Source> make_gpu_source() { return std::make_unique<GpuSource>(); }

VisibleGpus detect_gpus() {
  const std::unique_ptr<Nvml> nvml = Nvml::load();
  if (!nvml) return {};
  const std::vector<Device> present = nvml->devices();
  VisibleGpus gpus{.count = count_visible(static_cast<int>(present.size()))};
  for (const Device gpu : present) {
    const auto memory = gpu ? nvml->get<Memory>("nvmlDeviceGetMemoryInfo", gpu) : std::nullopt;
    if (memory) gpus.memory_bytes = std::max<double>(gpus.memory_bytes.value_or(0), memory->total);
  }
  return gpus;
}

}  // namespace mlbench::telemetry
