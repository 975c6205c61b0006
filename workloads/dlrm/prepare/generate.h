#pragma once

#include <optional>

#include "workloads/dlrm/data/synthetic.h"
#include "workloads/dlrm/prepare/table_choice.h"
#include "workloads/dlrm/prepare/workspace.h"

namespace mlbench::dlrm::prepare {

struct GenerateSettings {
  int64_t rows = 0;
  std::optional<int64_t> eval_rows;  ///< Of those; by default a tenth, up to as many as MLPerf has.
  int days = 1;                      ///< For the training samples, in a format that has days.
  TableChoice tables;
  SyntheticSettings synthetic;
};

/// Writes the trainer's synthetic samples, with counts for dense features as click logs have them.
/// Returns the description of the output. Throws InputError, and Error if the work fails.
DataSource generate(const GenerateSettings& settings, const OutputSettings& output);

}  // namespace mlbench::dlrm::prepare
