#pragma once

#include <memory>
#include <string>

#include "workloads/dlrm/data/dataset.h"
#include "workloads/dlrm/model/footprint.h"
#include "workloads/dlrm/options.h"

namespace mlbench::dlrm {

/// A model and the data to train it on.
struct Problem {
  ModelSpec spec;
  std::unique_ptr<Dataset> train;
  std::unique_ptr<Dataset> eval;  ///< Null: no evaluation.
  std::string format;
  /// The ways in which this is not the published benchmark.
  Strings caveats;
};

/// Opens the data and sizes the model to them. Throws InputError.
Problem load_problem(const Options& options);

/// What the options say of the job's ranks. Only a GPU's memory can be known from them.
Resources resources_for(const Options& options, int ranks, int ranks_per_node, bool gpu);

/// The model, the data, and where the tables go with each rank's memory, for people to read.
std::string describe(const Problem& problem, const ShardPlan& plan, const Resources& resources);

}  // namespace mlbench::dlrm
