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
};

/// Opens data in whichever format they have, for a model with these tables. Data that know their
/// tables' rows have the last word on them. `eval` may be empty. Throws InputError.
OpenedData open_data(const Path& train, const Path& eval, const std::vector<Table>& tables);

}  // namespace mlbench::dlrm
