#pragma once

// Running a program as a trial would be run: with the plan's `env`, after its `setup` lines.

#include "harness/job/plan.h"
#include "harness/site/programs.h"

namespace mlbench::site {

inline bool uses_slurm(const Plan& plan) { return plan.settings.text("launcher") == "slurm"; }

/// Such lines are meant for the nodes, so they are never run on the login node.
inline bool has_setup_for_nodes(const Plan& plan) {
  return uses_slurm(plan) && !plan.settings.list("setup").empty();
}

Answer run_on_this_host(const Plan& plan, const Strings& argv);

/// Under Slurm the step gets an allocation of its own, for which it waits up to two minutes.
Answer run_step(const Plan& plan, LaunchSettings launch, Spread spread, const Strings& argv);

}  // namespace mlbench::site
