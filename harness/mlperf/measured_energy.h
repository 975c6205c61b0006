#pragma once

// Energy from a run's own samples, where it has no power logs.

#include "harness/job/run_state.h"
#include "harness/mlperf/result_set.h"

namespace mlbench::mlperf {

/// Gives each timed run of the set, which read_run() has made of `run`, its measurement. This
/// reads all the samples.
void measure_runs(const RunState& run, ResultSet& set);

/// Make one part of the measurements the runs' energy, so that a set never mixes the two. False if
/// no run has that part.
bool take_node_energy(ResultSet& set);
bool take_gpu_energy(ResultSet& set);

}  // namespace mlbench::mlperf
