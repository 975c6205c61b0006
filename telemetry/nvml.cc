#include "telemetry/nvml.h"

#include <dlfcn.h>

namespace mlbench::telemetry {

std::unique_ptr<Nvml> Nvml::load() {
  void* library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return nullptr;
  std::unique_ptr<Nvml> nvml(new Nvml(library));
  if (!nvml->call("nvmlInit_v2")) return nullptr;
  return nvml;
}

Nvml::~Nvml() {
  call("nvmlShutdown");
  dlclose(library_);
}

std::vector<Nvml::Device> Nvml::devices() const {
  std::vector<Device> devices(get<unsigned>("nvmlDeviceGetCount_v2").value_or(0));
  for (unsigned index = 0; index < devices.size(); ++index) {
    devices[index] = get<Device>("nvmlDeviceGetHandleByIndex_v2", index).value_or(nullptr);
  }
  return devices;
}

void* Nvml::find(const char* function) const { return dlsym(library_, function); }

}  // namespace mlbench::telemetry
