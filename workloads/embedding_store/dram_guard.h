#pragma once

#include <cstdint>

namespace mlbench::store {

/// To be called before touching this much new DRAM. Throws Error if that would leave the host, or
/// the job's control group, so little that the kernel might kill us. Most calls cost one atomic
/// addition.
void claim_dram(int64_t bytes);

}  // namespace mlbench::store
