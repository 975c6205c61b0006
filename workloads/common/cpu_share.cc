#include "workloads/common/cpu_share.h"

#include <sched.h>

#include <algorithm>

#include "support/process.h"

namespace mlbench {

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

}  // namespace mlbench
