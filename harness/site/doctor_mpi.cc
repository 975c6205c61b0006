// MPI, tried by starting real ranks.

#include "harness/site/examinations.h"
#include "launchers/slurm_options.h"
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
  LaunchSettings launch = gpus ? plan.launch_settings() : with_two_ranks_or_more(plan);
  launch.time_limit_minutes = 3;
  Command command{.environment = without_job_variables(current_environment())};
  for (const auto& [name, value] : plan.variables(fs::current_path(), 0))
    command.environment[name] = value;
  command.environment["MLBENCH_RANKS"] = std::to_string(launch.ranks());
  if (uses_slurm(plan)) {
    command.argv = {"salloc", "--quiet", "--immediate=120", "--job-name=mlbench-doctor"};
    append(command.argv, resource_options(launch));
  }
  const Strings probe = {program_folder() / "mlbench-probe",
                         fmt::format("--gpus-per-node={}", gpus ? launch.gpus_per_node : 0)};
  append(command.argv,
         make_launcher(launch.launcher)->step_command(launch, Spread::kEveryRank, probe));
  return ask(command, Seconds(uses_slurm(plan) ? 330 : 90));
}

Diagnosis examine_mpi(const Plan& plan, const Libraries& libraries, bool can_run) {
  const char* subject = "MPI";
  if (!libraries.problem.empty()) {
    return {subject, kFailed, libraries.problem, "mend the programs, as above"};
  }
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
