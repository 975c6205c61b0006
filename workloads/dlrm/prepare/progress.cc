#include "workloads/dlrm/prepare/progress.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "support/error.h"
#include "support/stop_signal.h"
#include "support/units.h"

namespace mlbench::dlrm::prepare {

Progress::Progress(std::string stage, int64_t total, std::string unit, int64_t done)
    : stage_(std::move(stage)),
      total_(total),
      unit_(std::move(unit)),
      done_before_(done),
      done_(done),
      terminal_(isatty(STDERR_FILENO) != 0) {}

Progress::~Progress() {
  if (std::uncaught_exceptions() > 0) {
    if (terminal_ && shown_at_ > 0) std::fputs("\n", stderr);
  } else if (done_ > done_before_) {
    show(fmt::format("{} {} in {}", with_commas(done_ - done_before_), unit_,
                     format_duration(stopwatch_.seconds())),
         true);
  }
}

void Progress::add(int64_t count) {
  stop_if_asked();
  const std::lock_guard lock(mutex_);
  done_ += count;
  const double seconds = stopwatch_.seconds();
  if (seconds < shown_at_ + (terminal_ ? 0.5 : 15) || done_ == done_before_) return;
  shown_at_ = seconds;
  const double rate = (done_ - done_before_) / seconds;
  const int64_t total = std::max(total_, done_ + 1);
  show(fmt::format("{}%, {:.1f} M {}/s, about {} left", 100 * done_ / total, rate / 1e6, unit_,
                   format_duration((total - done_) / rate)),
       false);
}

void Progress::show(const std::string& state, bool last) {
  const std::string line = fmt::format("{}{}: {}{}", terminal_ ? "\r\033[K" : "", stage_, state,
                                       last || !terminal_ ? "\n" : "");
  std::fputs(line.c_str(), stderr);
}

void stop_if_asked() {
  if (stop_signal() != 0) throw Error("stopped by signal {}", stop_signal());
}

std::string with_commas(int64_t count) {
  std::string text = std::to_string(count);
  for (auto place = std::ssize(text) - 3; place > 0; place -= 3) text.insert(place, ",");
  return text;
}

}  // namespace mlbench::dlrm::prepare
