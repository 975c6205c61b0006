#include "harness/run/missing_runs.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace mlbench {

std::optional<std::string> describe_missing_runs(std::span<const Run> group) {
  std::set<int> positions;
  for (const Run& run : group) positions.insert(run.plan.position);
  if (group.empty() || std::ssize(positions) >= group[0].plan.group_size) return std::nullopt;
  return fmt::format("{} had {} runs, but the results folder has only {}", group[0].plan.group,
                     group[0].plan.group_size, positions.size());
}

bool needs_every_run(std::span<const Run> group) {
  return std::ranges::any_of(
      group, [](const Run& run) { return run.has_checks || run.plan.checks_health; });
}

}  // namespace mlbench
