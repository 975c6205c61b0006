#pragma once

#include <cstdint>
#include <optional>

#include "support/files.h"

namespace mlbench {

/// In bytes.
struct HostMemory {
  int64_t total;
  int64_t available;
};

std::optional<HostMemory> read_host_memory(const Path& proc = "/proc");

/// What this process may still allocate: the host's available memory, or what is left under the
/// limit of a control group, which is how Slurm and containers confine a job.
std::optional<int64_t> usable_memory_bytes(const Path& root = "/");

}  // namespace mlbench
