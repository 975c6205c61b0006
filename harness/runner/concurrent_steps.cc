#include "harness/runner/concurrent_steps.h"

#include <algorithm>
#include <csignal>
#include <deque>

#include "support/stop_signal.h"

namespace mlbench {

std::vector<StepEnd> run_together(const std::vector<LoggedCommand>& commands, Seconds limit) {
  constexpr Seconds kGrace(5);
  std::deque<Process> steps;
  for (const LoggedCommand& logged : commands) {
    const File log = File::open_to_append(logged.log);
    Command command = logged.command;
    command.output = command.errors = &log;
    steps.emplace_back(command);
  }

  const Stopwatch running;
  const auto may_go_on = [&] {
    return stop_signal() == 0 && (limit == Seconds(0) || running.elapsed() < limit);
  };
  for (Process& step : steps) {
    while (may_go_on() && !step.wait_for(Seconds(0.1))) continue;
  }

  std::vector<StepEnd> ends;
  for (Process& step : steps) {
    ends.push_back({.overran = !step.wait_for(Seconds(0)) && stop_signal() == 0});
    step.send(SIGTERM);
  }
  const Stopwatch ending;
  for (size_t i = 0; i < steps.size(); ++i) {
    while (!steps[i].wait_for(std::max(kGrace - ending.elapsed(), Seconds(0.05)))) {
      steps[i].send(SIGKILL);
    }
    ends[i].exit = *steps[i].wait_for(Seconds(0));
  }
  return ends;
}

}  // namespace mlbench
