#pragma once

#include <atomic>
#include <string>
#include <thread>

#include "support/clock.h"
#include "workloads/common/ranks.h"

namespace mlbench {

/// Ends the process when work stops advancing. A hung peer, GPU or file system blocks a rank inside
/// MPI, NCCL or the kernel, where nothing else could; the launcher then ends the other ranks.
class Watchdog {
 public:
  Watchdog(std::string program, const Ranks& ranks, Seconds timeout);

  void note_progress() { progressed_.store(true, std::memory_order_relaxed); }

 private:
  std::atomic<bool> progressed_ = false;
  std::jthread thread_;
};

}  // namespace mlbench
