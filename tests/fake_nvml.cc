// Stands in for libnvidia-ml.so.1: two GPUs that draw 250 W. The second has no temperature sensor.

#include <chrono>
#include <cstdio>

namespace {

constexpr int kNotSupported = 3;
int gpus[2];

template <typename T, typename Value>
int answer(T* out, Value value) {
  *out = static_cast<T>(value);
  return 0;
}

int answer_text(char* out, unsigned size, const char* text) {
  std::snprintf(out, size, "%s", text);
  return 0;
}

}  // namespace

extern "C" {

int nvmlInit_v2() { return 0; }
int nvmlShutdown() { return 0; }
int nvmlSystemGetDriverVersion(char* out, unsigned size) { return answer_text(out, size, "999.1"); }
int nvmlDeviceGetCount_v2(unsigned* out) { return answer(out, 2); }
int nvmlDeviceGetHandleByIndex_v2(unsigned index, int** out) { return answer(out, &gpus[index]); }
int nvmlDeviceGetName(int*, char* out, unsigned size) { return answer_text(out, size, "Fake GPU"); }
int nvmlDeviceGetPowerUsage(int*, unsigned* out) { return answer(out, 250'000); }
int nvmlDeviceGetClockInfo(int*, int clock, unsigned* out) {
  return answer(out, clock == 1 ? 1980 : 2600);
}
int nvmlDeviceGetUtilizationRates(int*, unsigned* out) { return answer(out, 75); }

int nvmlDeviceGetTemperature(const int* gpu, int, unsigned* out) {
  return gpu == &gpus[1] ? kNotSupported : answer(out, 60);
}

int nvmlDeviceGetTotalEnergyConsumption(int*, unsigned long long* out) {
  const std::chrono::duration<double> uptime = std::chrono::steady_clock::now().time_since_epoch();
  return answer(out, uptime.count() * 250'000);
}

int nvmlDeviceGetMemoryInfo(int*, unsigned long long* out) {
  return answer(&out[0], 80e9) + answer(&out[1], 77e9) + answer(&out[2], 3e9);
}
}
