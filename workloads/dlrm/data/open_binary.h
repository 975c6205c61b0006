#pragma once

#include "workloads/dlrm/data/source.h"
#include "workloads/dlrm/data/views.h"

namespace mlbench::dlrm {

struct BinaryData {
  std::vector<SharedDataset> parts;
  bool knows_its_rows = false;  ///< Otherwise its tables have the rows that were expected.
};

/// Opens each part with the ids a sample that it is stored with, and notes its rows in `source`.
/// What the data do not say of their tables is taken from `expected`. Throws InputError.
BinaryData open_binary(DataSource& source, const std::vector<Table>& expected);

}  // namespace mlbench::dlrm
