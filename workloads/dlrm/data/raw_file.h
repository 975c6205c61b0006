#pragma once

#include <memory>

#include "support/files.h"
#include "workloads/dlrm/data/dataset.h"

namespace mlbench::dlrm {

/// A file in HugeCTR's raw multi-hot format, which is our records with no header.
///
/// Each read takes only the bytes asked for: from the page cache if they are there, and otherwise
/// with O_DIRECT where the file system has it, so that terabytes of data evict nothing.
std::unique_ptr<Dataset> open_raw_file(const Path& file, const std::vector<Table>& tables);

}  // namespace mlbench::dlrm
