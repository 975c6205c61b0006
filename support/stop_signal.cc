#include "support/stop_signal.h"

#include <atomic>
#include <csignal>
#include <thread>

namespace mlbench {
namespace {

std::atomic<int> received_signal = 0;

}  // namespace

void catch_stop_signals() {
  struct sigaction action {};
  action.sa_handler = [](int signal) { received_signal = signal; };
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
}

void release_stop_signals() {
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, SIG_DFL);
}

int stop_signal() { return received_signal; }

bool sleep_unless_stopped(Seconds duration) {
  for (const Stopwatch slept; stop_signal() == 0 && slept.elapsed() < duration;) {
    std::this_thread::sleep_for(std::min(duration - slept.elapsed(), Seconds(0.05)));
  }
  return stop_signal() == 0;
}

}  // namespace mlbench
