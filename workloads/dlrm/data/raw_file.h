#pragma once

#include <memory>

#include "support/files.h"
#include "workloads/dlrm/data/criteo.h"
#include "workloads/dlrm/data/dataset.h"

namespace mlbench::dlrm {

/// What a raw file does not say of itself.
struct RawLayout {
  std::vector<int> hot;
  DenseForm dense = DenseForm::kLogs;
};

/// Tells from the first records whether they have the `expected` ids a table, MLPerf's (912 bytes)
/// or one each (160 bytes), and whether one-hot records hold counts, as HugeCTR's older ones do.
RawLayout guess_raw_layout(const Path& file, const std::vector<int>& expected);

/// A file in HugeCTR's raw format, which is our records with no header.
std::unique_ptr<Dataset> open_raw_file(const Path& file, const std::vector<Table>& tables,
                                       DenseForm dense = DenseForm::kLogs);

}  // namespace mlbench::dlrm
