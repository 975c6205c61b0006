#pragma once

// Text becomes samples in two stages. It is parsed into work files that keep each column's ids
// together, and then the columns are renumbered, so that a thread needs one dictionary at a time.

#include "workloads/dlrm/data/views.h"
#include "workloads/dlrm/prepare/text_scan.h"
#include "workloads/dlrm/prepare/workspace.h"

namespace mlbench::dlrm::prepare {

/// What a sample takes in the work files: during these stages, and after them.
inline constexpr int64_t kSpoolingBytes = 4L * (kCriteoWords + kIdColumns);
inline constexpr int64_t kSpooledBytes = 4L * kCriteoWords;

/// Each does what the workspace's checkpoint says is left to do, and notes its results there.
void parse_into_spool(TextScan& text, Workspace& workspace);
void renumber_spool(Workspace& workspace);

/// The one-hot samples, with MLPerf's numbers for ids, which are not yet taken modulo anything.
SharedDataset open_spool(const Workspace& workspace);

/// The SpentFiles of those samples.
std::vector<Path> spent_spool_files(const Workspace& workspace, int64_t first, int64_t end);

/// Where all these work files are.
Path spool_folder(const Workspace& workspace);

}  // namespace mlbench::dlrm::prepare
