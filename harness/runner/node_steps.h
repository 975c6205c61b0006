#pragma once

// What a job does on its nodes around the trials. None of it is timed.

#include "harness/runner/job_context.h"
#include "harness/runner/standing_step.h"

namespace mlbench {

/// Runs `hooks.<name>` on every node. Throws Error if it fails on any.
void run_hook(const JobContext& context, std::string_view name, int trial);

/// Slurm starts no step in a job that it is ending, so `hooks.after_job` waits on every node from
/// the start. It runs when the result is destroyed or the job is signalled. Null without the hook.
std::unique_ptr<StandingStep> arm_final_hook(JobContext& context);

/// Copies the data to `data.stage_to` on every node. Throws Error if any cannot.
void stage_data(const JobContext& context);

/// Returns whether every node dropped its page cache.
bool drop_caches(const JobContext& context, int trial);

/// Notes the CPUs that Slurm gives each rank.
void record_affinity(const JobContext& context);

}  // namespace mlbench
