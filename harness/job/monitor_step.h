#pragma once

#include <optional>

#include "harness/job/run_directory.h"

namespace mlbench {

/// The monitors of a job's nodes, which run for as long as this object lives. Trouble with them is
/// reported and never harms the job.
class MonitorStep {
 public:
  /// Returns once every node has its first sample.
  MonitorStep(const Plan& plan, const Launcher& launcher, const RunDirectory& run, int job);
  ~MonitorStep();

  /// -1 if there is none.
  pid_t process_id() const { return process_ ? process_->id() : -1; }

 private:
  void await_first_samples(int nodes) const;

  Pipe input_;
  Pipe output_;
  std::optional<Process> process_;
};

}  // namespace mlbench
