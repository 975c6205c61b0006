#pragma once

#include <vector>

#include "harness/mlperf/entries.h"

namespace mlbench::mlperf {

/// `<root>/<submitter>/results/<system>/<benchmark>`
Path results_folder_of(const Entry& entry, const Path& root);

/// Adds entries to the tree at `root`. Throws InputError, having written nothing, if that would
/// replace something.
void write_submission_tree(const std::vector<Entry>& entries, const Path& root);

}  // namespace mlbench::mlperf
