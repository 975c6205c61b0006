#pragma once

// The frame of the programs that check a cluster's health.

#include <cstdint>
#include <functional>
#include <string>

#include "support/command_line.h"
#include "workloads/common/findings.h"
#include "workloads/common/mpi_start.h"
#include "workloads/common/nodes.h"
#include "workloads/common/pattern.h"
#include "workloads/common/watchdog.h"

namespace mlbench {

/// The options that all of them take.
struct CheckOptions {
  int gpus_per_node = -1;  ///< Negative: those that are found, if any.
  int64_t seed = 1;
  double timeout = 120;
};

/// One rank's part in a check.
struct Check {
  /// Collective.
  Check(const std::string& program, const Ranks& world, const CheckOptions& options,
        std::FILE* stream = stdout)
      : ranks(world),
        watchdog(program, world, Seconds(options.timeout)),
        nodes(world),
        findings(program, world, stream),
        gpus_per_node(options.gpus_per_node),
        pattern(options.seed) {}

  Ranks ranks;
  Watchdog watchdog;
  Nodes nodes;
  Findings findings;
  int gpus_per_node;
  Pattern pattern;
};

struct CheckProgram {
  std::string name;
  std::string summary;
  Strings examples;
  std::function<void(CommandLine&)> add_options = [](CommandLine&) {};
  /// Throws InputError. It needs neither MPI nor a GPU, and is all that `--dry-run` does.
  std::function<void()> validate = [] {};
  std::function<void(Check&)> run;
  MpiThreads threads = MpiThreads::kFunneled;
};

int check_main(const CheckProgram& program, int argc, char** argv);

}  // namespace mlbench
