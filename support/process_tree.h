#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <vector>

namespace mlbench {

/// When a live process started, in clock ticks since boot. With its id, that tells it from a later
/// process that reuses the id. Nothing if it has ended.
std::optional<int64_t> process_start_ticks(pid_t id);

/// Makes us the parent of every descendant that loses its own, so that none can slip away.
void adopt_orphans();

/// Kills and reaps all our descendants but for `spared` and their own. Needs adopt_orphans().
void kill_descendants(const std::vector<pid_t>& spared = {});

}  // namespace mlbench
