#include "support/memory.h"

#include "support/text.h"

namespace mlbench {
namespace {

/// The least limit in `file` of a control group and its ancestors.
void lower_to_limit(const Path& root, Path group, const char* file, int64_t& bytes) {
  for (group = group.relative_path();; group = group.parent_path()) {
    const auto limit = parse_integer(trim(try_read_file(root / group / file).value_or("")));
    bytes = std::min(bytes, limit.value_or(bytes));
    if (group.empty()) return;
  }
}

}  // namespace

std::optional<HostMemory> read_host_memory(const Path& proc) {
  std::optional<int64_t> total;
  std::optional<int64_t> available;
  const std::string text = try_read_file(proc / "meminfo").value_or("");
  for (const std::string_view line : split(text, '\n')) {
    const auto kibibytes = parse_integer(split(trim(line.substr(line.find(':') + 1)), ' ').front());
    if (line.starts_with("MemTotal:")) total = kibibytes;
    if (line.starts_with("MemAvailable:")) available = kibibytes;
  }
  if (!total || !available) return std::nullopt;
  return HostMemory{*total * 1024, *available * 1024};
}

std::optional<int64_t> usable_memory_bytes() {
  const std::optional<HostMemory> host = read_host_memory();
  if (!host) return std::nullopt;
  int64_t bytes = host->available;
  const std::string groups = try_read_file("/proc/self/cgroup").value_or("");
  for (const std::string_view line : split(groups, '\n')) {
    const auto fields = split(line, ':');  // hierarchy, controllers, path
    if (fields.size() != 3) continue;
    if (fields[1].empty()) lower_to_limit("/sys/fs/cgroup", fields[2], "memory.max", bytes);
    if (fields[1] == "memory") {
      lower_to_limit("/sys/fs/cgroup/memory", fields[2], "memory.limit_in_bytes", bytes);
    }
  }
  return bytes;
}

}  // namespace mlbench
