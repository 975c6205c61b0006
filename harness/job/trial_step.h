#pragma once

#include "harness/job/plan.h"
#include "launchers/container.h"

namespace mlbench {

/// The container of a trial, if the plan has an image.
std::optional<Container> container_of(const Plan& plan, const Path& run_directory, int trial);

/// What starts a trial on every rank. Throws InputError for what its container cannot carry.
Command trial_step(const Plan& plan, const Path& run_directory, int trial,
                   bool caches_cleared = false);

/// The script with its interpreter, as it need not be executable for sbatch.
Strings batch_script_argv(const Plan& plan);

/// Holds the folders behind `container.scratch` while a trial runs.
Path scratch_folder(const Path& run_directory);

}  // namespace mlbench
