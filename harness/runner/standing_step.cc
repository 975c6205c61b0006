#include "harness/runner/standing_step.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "support/error.h"
#include "support/stop_signal.h"

namespace mlbench {

StandingStep::StandingStep(Command command, Seconds patience)
    : process_(piped(std::move(command))), patience_(patience) {
  output_.write_end = File();
}

StandingStep::~StandingStep() {
  input_.write_end = File();
  if (!process_.wait_for(patience_)) process_.terminate(Seconds(2));
}

Command StandingStep::piped(Command command) const {
  command.input = &input_.read_end;
  command.output = &output_.write_end;
  return command;
}

void StandingStep::await_ready(int tasks) const {
  constexpr Seconds kPatience(60);
  pollfd output{.fd = output_.read_end.descriptor(), .events = POLLIN};
  std::array<char, 4096> text{};
  for (const Stopwatch waited; tasks > 0 && stop_signal() == 0;) {
    if (waited.elapsed() > kPatience) throw Error("{} did not report", count_of(tasks, "node"));
    if (poll(&output, 1, 100) <= 0) continue;
    const ssize_t size = read(output.fd, text.data(), text.size());
    if (size <= 0) throw Error("a step ended before every node had reported");
    std::fwrite(text.data(), 1, size, stdout);
    tasks -= static_cast<int>(std::count(text.begin(), text.begin() + size, '\n'));
  }
  std::fflush(stdout);
}

}  // namespace mlbench
