#pragma once

#include "launchers/launcher.h"

namespace mlbench {

/// Runs a job as a detached process on this host, and its ranks through mpirun.
std::unique_ptr<Launcher> make_local_launcher();

/// This process, such that the local launcher can tell whether it still runs.
JobHandle own_process_handle();

}  // namespace mlbench
