#include <sys/utsname.h>
#include <unistd.h>

#include "support/text.h"
#include "telemetry/source.h"

namespace mlbench::telemetry {
namespace {

struct Ticks {
  int64_t busy = 0;
  int64_t total = 0;
};

std::optional<Ticks> read_ticks(const Path& stat) {
  const std::string text = try_read_file(stat).value_or("");
  const std::string_view line = split(text, '\n').front();
  if (!line.starts_with("cpu ")) return std::nullopt;
  // user, nice, system, idle, iowait, irq, softirq, steal; the guest times repeat the first two.
  const auto fields = split(trim(line.substr(4)), ' ');
  Ticks ticks;
  for (size_t i = 0; i < std::min<size_t>(fields.size(), 8); ++i) {
    const int64_t count = parse_integer(fields[i]).value_or(0);
    ticks.total += count;
    if (i != 3 && i != 4) ticks.busy += count;
  }
  return ticks;
}

class CpuSource : public Source {
 public:
  explicit CpuSource(Path proc) : proc_(std::move(proc)) {}

  std::vector<Series> series() const override {
    return {{"cpu_utilization_ratio", "", "Busy share of all CPUs since the sample before"}};
  }

  Facts facts() const override {
    utsname system{};
    uname(&system);
    Facts facts = {{"architecture", system.machine},
                   {"kernel", system.release},
                   {"cpus", std::to_string(sysconf(_SC_NPROCESSORS_ONLN))}};
    const std::string description = try_read_file(proc_ / "cpuinfo").value_or("");
    for (const std::string_view line : split(description, '\n')) {
      if (line.starts_with("model name")) facts["cpu"] = trim(line.substr(line.find(':') + 1));
    }
    return facts;
  }

  std::vector<Reading> sample() override {
    const std::optional<Ticks> now = read_ticks(proc_ / "stat");
    const std::optional<Ticks> before = std::exchange(last_, now);
    if (!now || !before || now->total <= before->total) return {std::nullopt};
    return {static_cast<double>(now->busy - before->busy) / (now->total - before->total)};
  }

 private:
  Path proc_;
  std::optional<Ticks> last_;
};

}  // namespace

std::unique_ptr<Source> make_cpu_source(const Path& proc) {
  return std::make_unique<CpuSource>(proc);
}

}  // namespace mlbench::telemetry
