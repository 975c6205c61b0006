#pragma once

#include "launchers/launcher.h"

namespace mlbench {

/// Reaches Slurm through the `mlbench-slurm` adapter where that can be used, and otherwise through
/// Slurm's commands. Steps run through srun.
std::unique_ptr<Launcher> make_slurm_launcher();

/// What one of Slurm's state names means to us. A name that we do not know is a job still at work.
JobPhase phase_of_slurm_state(std::string_view state);

}  // namespace mlbench
