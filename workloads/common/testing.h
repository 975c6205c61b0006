#pragma once

// A check for unit tests, which keeps what it prints.

#include <fmt/core.h>

#include <cstdio>
#include <memory>

#include "support/files.h"
#include "workloads/common/check_program.h"

namespace mlbench {

class RecordedCheck {
 public:
  Check& operator*() { return check_; }
  Check* operator->() { return &check_; }

  /// What has been printed, on every rank. Collective.
  std::string output() {
    check_.findings.print_all();
    const std::string own = read_file(fmt::format("/proc/self/fd/{}", fileno(file_.get())));
    return check_.ranks.gather(own).front();
  }

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{std::tmpfile(), std::fclose};
  Check check_{"test", Ranks::world(), {.timeout = 500}, file_.get()};
};

}  // namespace mlbench
