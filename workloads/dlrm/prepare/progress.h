#pragma once

#include <cstdint>
#include <mutex>
#include <string>

#include "support/clock.h"

namespace mlbench::dlrm::prepare {

/// Tells on stderr how far a stage is: in one line on a terminal, and now and then in a log.
class Progress {
 public:
  /// `total` may be an estimate. `done` is what an earlier run did.
  Progress(std::string stage, int64_t total, std::string unit = "rows", int64_t done = 0);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  /// Gives the stage's time, unless it failed.
  ~Progress();

  /// From any thread. Throws Error once a stop signal has come, so that every stage can be stopped.
  void add(int64_t count);

 private:
  void show(const std::string& state, bool last);

  std::string stage_;
  int64_t total_;
  std::string unit_;
  int64_t done_before_;
  int64_t done_;
  bool terminal_;
  Stopwatch stopwatch_;
  double shown_at_ = 0;
  std::mutex mutex_;
};

/// Throws Error if a stop signal has come.
void stop_if_asked();

/// "4,195,197,692".
std::string with_commas(int64_t count);

}  // namespace mlbench::dlrm::prepare
