#pragma once

// The doctor's checks, each of which gives a diagnosis and never throws.

#include "harness/site/doctor.h"
#include "harness/site/steps.h"

namespace mlbench::site {

/// What the workloads run with. Versions are numbers as the libraries give them, and 0 without
/// CUDA.
struct Libraries {
  std::string problem;  ///< Why the probe does not start.
  std::string mpi;
  int cuda = 0;
  int nccl = 0;
  int nccl_built_for = 0;
};

/// Runs `mlbench-probe` on every rank, as a trial would be run, but for the GPUs if `gpus` is
/// false.
Answer probe_ranks(const Plan& plan, bool gpus);

/// What there is to say of a library if the probe does not start.
Diagnosis without_probe(const char* subject, const Plan& plan, const Libraries& libraries,
                        bool can_run);

Diagnosis examine_programs(const Plan& plan);
/// `can_run`: whether steps may be started.
Diagnosis examine_results_folder(const Plan& plan, const Path& folder, bool can_run);
Diagnosis examine_containers(const Plan& plan);
Diagnosis examine_slurm(const Plan& plan);
Diagnosis examine_pmix(const Plan& plan);
Diagnosis examine_mpi(const Plan& plan, const Libraries& libraries, bool can_run);
Diagnosis examine_driver(const Plan& plan, const Libraries& libraries);
Diagnosis examine_nccl(const Plan& plan, const Libraries& libraries, bool can_run);

}  // namespace mlbench::site
