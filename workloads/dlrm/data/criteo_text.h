#pragma once

#include <memory>
#include <vector>

#include "support/files.h"
#include "workloads/dlrm/data/dataset.h"
#include "workloads/dlrm/data/text_file.h"

namespace mlbench::dlrm {

/// Loads Criteo text files into memory, preprocessed as MLPerf does, as one data set each.
///
/// Dense values become ln(x + 3). Ids are renumbered from 2 in order of first appearance over all
/// the files, and taken modulo their table's size, which is its number of distinct ids. Each id
/// then stands for a bag of `hot` rows. Throws InputError with file, line and cause, or with the
/// remedy if all that takes more than `memory_bytes`.
std::vector<std::unique_ptr<Dataset>> load_criteo_text(const std::vector<Path>& files,
                                                       const std::vector<int>& hot,
                                                       int64_t memory_bytes = INT64_MAX);

}  // namespace mlbench::dlrm
