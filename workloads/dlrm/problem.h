#pragma once

#include <memory>
#include <string>

#include "workloads/dlrm/data/dataset.h"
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

}  // namespace mlbench::dlrm
