#pragma once

#include <vector>

#include "support/process.h"

namespace mlbench {

struct LoggedCommand {
  Command command;
  Path log;  ///< Takes both of its outputs.
};

struct StepEnd {
  ExitStatus exit;
  bool overran = false;
};

/// Runs all the commands at once. Those that outlast `limit`, unless it is 0, or a stop signal are
/// ended. Throws InputError if one cannot be started.
std::vector<StepEnd> run_together(const std::vector<LoggedCommand>& commands, Seconds limit);

}  // namespace mlbench
