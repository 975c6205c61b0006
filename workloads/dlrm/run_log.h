#pragma once

#include "mllog/writer.h"
#include "workloads/dlrm/problem.h"

namespace mlbench::dlrm {

/// The records that open an MLPerf log, up to `init_start`.
void log_submission(const mllog::Writer& log, const Options& options);

/// The hyperparameters and sample counts that the closed division asks for.
void log_hyperparameters(const mllog::Writer& log, const Options& options, const Problem& problem,
                         int global_batch);

}  // namespace mlbench::dlrm
