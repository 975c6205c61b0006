#pragma once

#include "workloads/dlrm/data/source.h"

namespace mlbench::dlrm {

/// What a file or folder holds, told from its content and from the names that each format gives its
/// files. Throws InputError, also for output of `mlbench data` that is not finished.
DataSource find_source(const Path& path);

/// The same for a folder, which may hold no data.
std::optional<DataSource> find_in_folder(const Path& folder);

/// Several paths as one data set, with days in the order of their numbers.
///
/// If `eval` is not empty, it supplies the evaluation samples and the inputs the training samples.
/// Otherwise one file is all for training, and of several that say nothing else the last is
/// MLPerf's last day.
DataSource gather_sources(const std::vector<Path>& inputs, const Path& eval);

}  // namespace mlbench::dlrm
