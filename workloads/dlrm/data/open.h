#pragma once

#include <memory>
#include <string>

#include "support/files.h"
#include "workloads/dlrm/data/dataset.h"

namespace mlbench::dlrm {

struct OpenedData {
  std::string format;
  std::unique_ptr<Dataset> train;
  std::unique_ptr<Dataset> eval;  ///< Null if there is none.
  bool synthetic = false;         ///< They came from `mlbench data generate`.
};

/// Opens data in whichever format they have, for a model with these tables. Data that know their
/// tables' rows have the last word on them. `eval` may be empty; a folder in `train` then supplies
/// both. One-hot data are expanded for a multi-hot model, and multi-hot data give a one-hot model
/// their first ids. What is held in memory must fit once for each of `ranks_on_host`.
/// Throws InputError.
OpenedData open_data(const Path& train, const Path& eval, const std::vector<Table>& tables,
                     int ranks_on_host = 1);

/// Throws InputError if all samples have the same label, which leaves their AUC undefined.
void require_both_labels(const Dataset& eval, const std::string& name);

}  // namespace mlbench::dlrm
