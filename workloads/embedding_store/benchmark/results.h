#pragma once

#include "mllog/writer.h"
#include "workloads/embedding_store/benchmark/model.h"

namespace mlbench::store {

/// Logs what the rows of each rank really lie on, with any caveat. Collective.
void log_media(const mllog::Writer& log, const Ranks& ranks, const Medium& medium);

/// Logs the run's figures, as records and for people. Collective.
void log_results(const mllog::Writer& log, const Ranks& ranks, const Options& options, Model& model,
                 const std::vector<double>& step_seconds);

}  // namespace mlbench::store
