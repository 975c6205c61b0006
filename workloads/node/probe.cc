#include "workloads/node/probe.h"

#include "support/clock.h"

namespace mlbench::node {

Outcome exercise(Probe& probe, double seconds, int least_steps, const Agreement& agree) {
  Outcome outcome;
  for (const Stopwatch stopwatch;;) {
    probe.prepare();
    const bool more = std::ssize(outcome.rates) < least_steps || stopwatch.seconds() < seconds;
    if (!agree(more && outcome.wrong == 0)) return outcome;
    outcome.rates.push_back(probe.run());
    outcome.wrong += probe.count_wrong();
  }
}

}  // namespace mlbench::node
