#include "workloads/common/check_program.h"

#include "support/error.h"
#include "workloads/common/option_checks.h"

namespace mlbench {

int check_main(const CheckProgram& program, int argc, char** argv) {
  return report_errors(program.name, [&] {
    CheckOptions options;
    bool dry_run = false;
    CommandLine line(program.name, program.summary);
    line.set_examples(program.examples);
    program.add_options(line);
    line.add_option("--gpus-per-node N", options.gpus_per_node,
                    "A node with fewer fails; -1 takes those that are found");
    line.add_option("--seed N", options.seed, "For the test data");
    line.add_option("--timeout SECONDS", options.timeout, "Fail after so long without progress");
    line.add_flag("--dry-run", dry_run, "Only check the options");
    line.set_action([&] {
      expect_range("gpus_per_node", options.gpus_per_node, -1, 1024);
      expect_range("timeout", options.timeout, 0.1, 1e9);
      program.validate();
      if (dry_run) return 0;
      start_mpi(program.threads);
      return run_ranks(program.name, [&](const Ranks& ranks) {
        Check check(program.name, ranks, options);
        program.run(check);
        return check.findings.finish();
      });
    });
    return line.run({argv + 1, argv + argc});
  });
}

}  // namespace mlbench
