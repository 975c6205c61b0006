// MPI, tried by starting real ranks.

#include "harness/site/examinations.h"
#include "support/error.h"

namespace mlbench::site {
namespace {

using enum Health;

/// A single rank would prove nothing.
LaunchSettings with_two_ranks_or_more(const Plan& plan) {
  LaunchSettings launch = plan.launch_settings();
  if (launch.ranks() == 1) {
    launch.ranks_per_node = 2;
    launch.cpus_per_rank.reset();
  }
  return launch;
}

}  // namespace

Answer probe_ranks(const Plan& plan, bool gpus) {
  const LaunchSettings launch = gpus ? plan.launch_settings() : with_two_ranks_or_more(plan);
  return run_step(plan, launch, Spread::kEveryRank,
                  {program_folder() / "mlbench-probe",
                   fmt::format("--gpus-per-node={}", gpus ? launch.gpus_per_node : 0)});
}

Diagnosis without_probe(const char* subject, const Plan& plan, const Libraries& libraries,
                        bool can_run) {
  if (has_setup_for_nodes(plan) && !can_run)
    return {subject, kSkipped, "it takes the setup lines, which run only on the nodes"};
  return {subject, kFailed, libraries.problem,
          plan.settings.list("setup").empty() ? "mend the programs, as above"
                                              : "mend the setup lines, or the programs as above"};
}

Diagnosis examine_mpi(const Plan& plan, const Libraries& libraries, bool can_run) {
  const char* subject = "MPI";
  if (!libraries.problem.empty()) return without_probe(subject, plan, libraries, can_run);
  if (!can_run) return {subject, kOk, libraries.mpi + " loads; --on-nodes starts ranks with it"};
  if (!uses_slurm(plan) && !is_installed("mpirun")) {
    return {
        subject, kFailed, "mpirun is not on the PATH",
        fmt::format("load the module of {}, or install it (openmpi-bin on Debian)", libraries.mpi)};
  }
  const Answer answer = probe_ranks(plan, false);
  const LaunchSettings launch = with_two_ranks_or_more(plan);
  if (answer.ok) {
    return {subject, kOk,
            fmt::format("{} joins {} ranks on {}", libraries.mpi, launch.ranks(),
                        count_of(launch.nodes, "node"))};
  }
  return {subject, kFailed, "the ranks did not join: " + answer.cause(),
          uses_slurm(plan)
              ? fmt::format("see that nodes are free and have {} and {}, and that slurm.mpi is one "
                            "that it speaks",
                            program_folder().string(), libraries.mpi)
              : fmt::format("see that the mpirun on the PATH is that of {}", libraries.mpi)};
}

}  // namespace mlbench::site
