#include "telemetry/source.h"

#include "support/testing.h"

namespace mlbench::telemetry {
namespace {

using testing::ElementsAre;

TEST(CpuSource, GivesTheBusyShareSinceTheSampleBefore) {
  const ScratchFolder proc;
  const auto source = make_cpu_sources({.proc = proc.path(), .sys = proc.path()}).at(0);
  proc.write("stat", "cpu  100 0 100 700 100 0 0 0 50 0\ncpu0 1 1 1 1\n");
  EXPECT_THAT(source->sample(), testing::Each(std::nullopt));
  proc.write("stat", "cpu  150 0 125 720 105 0 0 0 90 0\n");
  EXPECT_THAT(source->sample(), ElementsAre(0.75, 0.05, std::nullopt));
}

TEST(MemorySource, IsAbsentRatherThanZeroWithoutItsFile) {
  const ScratchFolder proc;
  const auto source = make_memory_sources({.proc = proc.path()}).at(0);
  EXPECT_THAT(source->sample(), ElementsAre(std::nullopt));
  proc.write("meminfo", "MemTotal:   1000 kB\nMemFree: 1 kB\nMemAvailable:    900 kB\n");
  EXPECT_THAT(source->sample(), ElementsAre(102400));
}

}  // namespace
}  // namespace mlbench::telemetry
