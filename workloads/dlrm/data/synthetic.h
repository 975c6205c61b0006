#pragma once

#include <memory>

#include "workloads/dlrm/data/dataset.h"

namespace mlbench::dlrm {

struct SyntheticSettings {
  uint64_t seed = 1;
  double skew = 1.2;  ///< The exponent of the ids' power law; 0 makes them uniform.
};

/// Samples [first, first + samples) of an endless seeded sequence.
///
/// As in MLPerf's multi-hot Criteo, a sample draws one id a table, and each id stands for a fixed
/// bag of rows. Each id also has a hidden effect on the odds of a click, which is the signal that
/// the tables must learn.
std::unique_ptr<Dataset> make_synthetic(std::vector<Table> tables, SyntheticSettings settings,
                                        int64_t first, int64_t samples);

}  // namespace mlbench::dlrm
