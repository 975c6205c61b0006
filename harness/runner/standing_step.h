#pragma once

#include "support/process.h"

namespace mlbench {

/// A step with a task on each node that prints a line when it is ready, and ends when its standard
/// input closes.
class StandingStep {
 public:
  /// `patience` is how long the tasks may take to end.
  StandingStep(Command command, Seconds patience);
  ~StandingStep();

  pid_t process_id() const { return process_.id(); }
  /// Copies the tasks' lines to our output. Throws Error if some do not come.
  void await_ready(int tasks) const;

 private:
  Command piped(Command command) const;

  Pipe input_;
  Pipe output_;
  Process process_;
  Seconds patience_;
};

}  // namespace mlbench
