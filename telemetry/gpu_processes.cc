#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "support/process.h"
#include "telemetry/gpu.h"

namespace mlbench::telemetry {
namespace {

struct ProcessInfo {
  unsigned id;
  unsigned long long memory;
  unsigned instances[2];
};

std::optional<std::vector<unsigned>> processes_on(const Gpu& gpu) {
  std::array<ProcessInfo, 256> found{};
  unsigned count = found.size();
  if (!gpu.nvml->call("nvmlDeviceGetComputeRunningProcesses_v3", gpu.device, &count,
                      found.data())) {
    return std::nullopt;
  }
  std::vector<unsigned> ids(std::min<size_t>(count, found.size()));
  for (size_t i = 0; i < ids.size(); ++i) ids[i] = found[i].id;
  return ids;
}

/// Tells the job's processes from others. When in doubt, a process is not accused.
class Strangers {
 public:
  Strangers(Gpu gpu, Path proc) : gpu_(std::move(gpu)), proc_(std::move(proc)) {}

  Reading operator()() {
    const auto ids = processes_on(gpu_);
    if (!ids) return std::nullopt;
    if (!early_) early_ = ids;
    std::erase_if(*early_, [&](unsigned id) { return std::ranges::count(*ids, id) == 0; });
    return std::ranges::count_if(*ids, [&](unsigned id) { return is_stranger(id); });
  }

 private:
  std::string read(int64_t id, const char* file) const {
    return read_text(proc_ / std::to_string(id) / file);
  }

  bool is_stranger(unsigned id) const {
    const std::string name = read(id, "comm");
    if (name.starts_with("nvidia-cuda-mps")) return false;  // It works for its clients.
    // NVML gives the host's ids, which mean nothing in a container.
    if (name.empty()) return std::ranges::count(*early_, id) > 0;
    if (descends_from_our_parent(id) || is_of_our_slurm_job(id)) return false;
    // Docker's daemon starts our containers as it does anybody's.
    return std::ranges::count(*early_, id) > 0 ||
           read(id, "cgroup").find("docker") == std::string::npos;
  }

  bool descends_from_our_parent(int64_t id) const {
    while (id > 1 && id != getppid()) {
      const std::string stat = read(id, "stat");  // "id (name) state parent ..."
      id = static_cast<int64_t>(number_in(stat.substr(stat.rfind(')') + 1), 1).value_or(0));
    }
    return id == getppid();
  }

  bool is_of_our_slurm_job(unsigned id) const {
    const std::optional<std::string> job = environment_variable("SLURM_JOB_ID");
    if (!job) return false;
    const std::string variables = read(id, "environ");
    return std::ranges::count(split(variables, '\0'), "SLURM_JOB_ID=" + *job) > 0 ||
           read(id, "cgroup").find(fmt::format("/job_{}/", *job)) != std::string::npos;
  }

  Gpu gpu_;
  Path proc_;
  /// Those that have been there since the first sample, which comes before any trial.
  std::optional<std::vector<unsigned>> early_;
};

}  // namespace

std::vector<Sensor> gpu_process_sensors(const Gpu& gpu, const Path& proc) {
  return {{{"gpu_other_processes", gpu.index, "Processes on the GPU that are not the job's"},
           Strangers(gpu, proc)}};
}

}  // namespace mlbench::telemetry
