#pragma once

#include "harness/job/run_state.h"

namespace mlbench::metrics {

/// Writes, as OpenMetrics text, what Prometheus would have scraped from runs that have ended: their
/// samples at least `step_seconds` apart, their workloads' figures and their results.
void write_backfill(const std::vector<RunState>& runs, double step_seconds, const File& output);

}  // namespace mlbench::metrics
