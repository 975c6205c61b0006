#pragma once

#include "workloads/dlrm/data/views.h"
#include "workloads/dlrm/prepare/budget.h"
#include "workloads/dlrm/prepare/table_choice.h"

namespace mlbench::dlrm::prepare {

/// All samples of binary data, whose parts' rows it notes in `source`. Data that do not know their
/// tables' rows have the chosen ones, or else MLPerf's, or more where their ids need more.
SharedDataset open_prepared(DataSource& source, const TableChoice& choice, const Budget& budget);

}  // namespace mlbench::dlrm::prepare
