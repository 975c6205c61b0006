#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace mlbench {

using Seconds = std::chrono::duration<double>;

/// Milliseconds since the Unix epoch.
int64_t now_ms();

/// Formats a moment in the local time zone with `strftime`.
std::string format_time(int64_t time_ms, const char* format = "%Y-%m-%d %H:%M:%S");

/// Measures elapsed time on the monotonic clock.
class Stopwatch {
 public:
  Seconds elapsed() const { return std::chrono::steady_clock::now() - start_; }
  double seconds() const { return elapsed().count(); }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace mlbench
