// Slurm: whether it answers, takes the system's jobs and can start MPI programs.

#include "harness/site/examinations.h"
#include "launchers/slurm_client.h"
#include "launchers/slurm_options.h"
#include "support/error.h"

namespace mlbench::site {

using enum Health;

Diagnosis examine_slurm(const Plan& plan) {
  const char* subject = "Slurm";
  if (!uses_slurm(plan)) {
    return {subject, kSkipped,
            slurm_obstacle()
                ? "the system is local"
                : "the system is local; `mlbench system detect` describes this cluster"};
  }
  if (const auto obstacle = slurm_obstacle()) {
    return {subject, kFailed, *obstacle,
            "work on a login node, load the site's Slurm module, or correct SLURM_CONF"};
  }
  if (const Answer ping = ask(Strings{"scontrol", "ping"});
      ping.output.find("UP") == std::string::npos) {
    return {subject, kFailed, "the controller does not answer: " + ping.cause(),
            "check that slurmctld and munge run, or ask the administrators"};
  }

  const LaunchSettings launch = plan.launch_settings();
  Strings rehearsal = {"sbatch", "--test-only"};
  append(rehearsal, resource_options(launch));
  append(rehearsal, launch.slurm.sbatch_options);
  rehearsal.emplace_back("--wrap=true");
  const Answer job = ask(Command{rehearsal, without_job_variables(current_environment())});
  if (!job.ok) {
    return {subject, kFailed, "it would refuse the system's jobs: " + job.cause(),
            "compare nodes, gpus_per_node, cpus_per_rank and the slurm keys with what `mlbench "
            "system detect` writes"};
  }
  const std::string route =
      adapter_obstacle().empty() ? "libslurm" : fmt::format("sbatch, as {}", adapter_obstacle());
  return {subject, kOk,
          fmt::format("{} takes a job of {}, through {}",
                      trim(ask(Strings{"sbatch", "--version"}).output),
                      count_of(launch.nodes, "node"), route)};
}

Diagnosis examine_pmix(const Plan& plan) {
  const char* subject = "PMIx";
  if (!uses_slurm(plan)) return {subject, kSkipped, "mpirun starts the ranks"};
  const Strings plugins = slurm_obstacle() ? Strings() : slurm_mpi_plugins();
  if (plugins.empty()) return {subject, kSkipped, "srun cannot be asked"};
  const std::string wanted = plan.settings.text("slurm.mpi");
  if (!contains(plugins, wanted)) {
    return {subject, kFailed,
            fmt::format("srun has no --mpi={}, only {}", wanted, join(plugins, ", ")),
            "set slurm.mpi to one of those that your MPI speaks, or have Slurm built with PMIx"};
  }
  if (!wanted.starts_with("pmix") && contains(plugins, "pmix")) {
    return {subject, kWarning,
            fmt::format("slurm.mpi is {}, with which most builds of Open MPI leave each rank alone",
                        wanted),
            "set slurm.mpi to pmix, or try it with `mlbench doctor --on-nodes`"};
  }
  return {subject, kOk, "srun has --mpi=" + wanted};
}

}  // namespace mlbench::site
