#pragma once

#include <cstdint>
#include <optional>

#include "support/files.h"

namespace mlbench::store {

/// To be called before touching this much new DRAM. Throws Error if that would leave the host, or
/// the job's control group, so little that the kernel might kill us. Most calls cost one atomic
/// addition.
void claim_dram(int64_t bytes);

/// The least room under the limits of this process's control groups, after what all their processes
/// hold that the kernel cannot drop. Nothing if there is no limit.
std::optional<int64_t> room_in_control_groups(const Path& root = "/");

}  // namespace mlbench::store
