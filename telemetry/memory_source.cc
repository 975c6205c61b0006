#include "support/memory.h"
#include "telemetry/sensors.h"

namespace mlbench::telemetry {

Sources make_memory_sources(const SourceSettings& settings) {
  const auto used = [proc = settings.proc] {
    const auto memory = read_host_memory(proc);
    return memory ? Reading(memory->total - memory->available) : std::nullopt;
  };
  const auto memory = read_host_memory(settings.proc);
  return {make_source(
      {{{"memory_used_bytes", "", "Memory of the node that cannot be reclaimed"}, used}},
      {{"memory_bytes", memory ? std::to_string(memory->total) : ""}})};
}

}  // namespace mlbench::telemetry
