#include "workloads/common/cpu_share.h"

#include <omp.h>
#include <sched.h>

#include <algorithm>

#include "support/process.h"

namespace mlbench {
namespace {

int ranks_on_same_cpus(const Ranks& ranks) {
  cpu_set_t allowed;
  CPU_ZERO(&allowed);
  sched_getaffinity(0, sizeof allowed, &allowed);
  std::string place = host_name();
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &allowed)) place += ' ' + std::to_string(cpu);
  }
  const Strings places = ranks.gather(place);
  return static_cast<int>(std::count(places.begin(), places.end(), place));
}

}  // namespace

CpuShare take_cpu_share(const Ranks& ranks, int spared) {
  const int share = omp_get_num_procs() / ranks_on_same_cpus(ranks);
  const int granted = environment_variable("OMP_NUM_THREADS") ? omp_get_max_threads() : share;
  omp_set_num_threads(std::max(granted - spared, 1));
  return {.threads = omp_get_max_threads(), .crowded = share == 0};
}

}  // namespace mlbench
