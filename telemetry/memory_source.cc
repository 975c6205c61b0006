#include "support/memory.h"
#include "telemetry/source.h"

namespace mlbench::telemetry {
namespace {

class MemorySource : public Source {
 public:
  explicit MemorySource(Path proc) : proc_(std::move(proc)) {}

  std::vector<Series> series() const override {
    return {{"memory_used_bytes", "", "Memory of the node that cannot be reclaimed"}};
  }

  Facts facts() const override {
    const auto memory = read_host_memory(proc_);
    return memory ? Facts{{"memory_bytes", std::to_string(memory->total)}} : Facts{};
  }

  std::vector<Reading> sample() override {
    const auto memory = read_host_memory(proc_);
    return {memory ? Reading(memory->total - memory->available) : std::nullopt};
  }

 private:
  Path proc_;
};

}  // namespace

std::unique_ptr<Source> make_memory_source(const Path& proc) {
  return std::make_unique<MemorySource>(proc);
}

}  // namespace mlbench::telemetry
