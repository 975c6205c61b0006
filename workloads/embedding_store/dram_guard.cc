#include "workloads/embedding_store/dram_guard.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>

#include "support/error.h"
#include "support/memory.h"
#include "support/text.h"
#include "support/units.h"

namespace mlbench::store {
namespace {

constexpr int64_t kBytesBetweenChecks = int64_t{32} << 20;
constexpr int64_t kLeastMargin = 4 * kBytesBetweenChecks;

/// What this process holds that the kernel cannot drop.
int64_t anonymous_bytes() {
  const std::string text = try_read_file("/proc/self/statm").value_or("");
  const auto pages = split(text, ' ');  // size, resident, backed by files, ...
  if (pages.size() < 3) return 0;
  return (parse_integer(pages[1]).value_or(0) - parse_integer(pages[2]).value_or(0)) *
         getpagesize();
}

/// Where a version of control groups has a limit, and which statistics cannot be reclaimed.
struct GroupFiles {
  const char* controllers;
  const char* mount;
  const char* limit;
  std::array<const char*, 2> held;
};

constexpr std::array<GroupFiles, 2> kGroupFiles = {{
    {"", "sys/fs/cgroup", "memory.max", {"anon", "shmem"}},
    {"memory", "sys/fs/cgroup/memory", "memory.limit_in_bytes", {"total_rss", "total_shmem"}},
}};

std::optional<int64_t> room_in(const Path& group, const GroupFiles& files) {
  std::optional<int64_t> room =
      parse_integer(trim(try_read_file(group / files.limit).value_or("")));
  if (!room) return std::nullopt;
  const std::string statistics = try_read_file(group / "memory.stat").value_or("");
  for (const std::string_view line : split(statistics, '\n')) {
    const auto fields = split(line, ' ');
    if (std::ranges::count(files.held, fields.front()) > 0)
      *room -= parse_integer(fields.back()).value_or(0);
  }
  return room;
}

void check_room_for(int64_t bytes) {
  const std::optional<int64_t> usable = usable_memory_bytes();
  if (!usable) return;
  // A sandbox may report the same figures however we grow, so our growth is counted too.
  const int64_t held = anonymous_bytes();
  static const int64_t ceiling = *usable + held;
  const int64_t in_groups = room_in_control_groups().value_or(*usable);
  const int64_t left = std::max<int64_t>(0, std::min({*usable, ceiling - held, in_groups}));
  if (left - bytes >= std::max(kLeastMargin, ceiling / 50)) return;
  throw Error(
      "the embedding store has run out of DRAM: this process holds {}, needs {} more, and only {} "
      "is left; use smaller tables or a smaller cache, more nodes, or ev_storage ssd",
      format_bytes(held), format_bytes(bytes), format_bytes(left));
}

}  // namespace

std::optional<int64_t> room_in_control_groups(const Path& root) {
  std::optional<int64_t> least;
  const std::string groups = try_read_file(root / "proc/self/cgroup").value_or("");
  for (const std::string_view line : split(groups, '\n')) {
    const auto fields = split(line, ':');  // hierarchy, controllers, path
    for (const GroupFiles& files : kGroupFiles) {
      if (fields.size() != 3 || fields[1] != files.controllers) continue;
      for (Path group = Path(fields[2]).relative_path();; group = group.parent_path()) {
        if (const auto room = room_in(root / files.mount / group, files))
          least = std::min(*room, least.value_or(*room));
        if (group.empty()) break;
      }
    }
  }
  return least;
}

void claim_dram(int64_t bytes) {
  static std::atomic<int64_t> unchecked = kBytesBetweenChecks;
  if ((unchecked += bytes) < kBytesBetweenChecks) return;
  unchecked = 0;
  try {
    check_room_for(bytes);
  } catch (const Error&) {
    unchecked = kBytesBetweenChecks;  // The next claim is checked too.
    throw;
  }
}

}  // namespace mlbench::store
