#pragma once

#include "harness/runner/job_context.h"
#include "harness/runner/standing_step.h"

namespace mlbench {

/// A monitor on each node and, where Prometheus listens, the program that tells them of the trials.
class Monitors {
 public:
  explicit Monitors(JobContext& context);
  Monitors(const Monitors&) = delete;
  Monitors& operator=(const Monitors&) = delete;
  ~Monitors();

 private:
  Path discovery_prefix_;
  std::optional<StandingStep> monitors_;
  std::optional<StandingStep> relay_;
};

/// Returns once each monitor has its first sample. They run for as long as the result lives.
/// Trouble with them is reported and never harms the job.
std::unique_ptr<Monitors> start_monitors(JobContext& context);

}  // namespace mlbench
