#pragma once

#include <string>
#include <vector>

#include "results_db/rows.h"
#include "support/files.h"

namespace mlbench {

/// A line for each run.
std::string run_list_text(const std::vector<RunRow>& runs);

/// One run's state, trials, figures and hardware.
std::string run_details_text(const RunRecord& record, const Path& directory);

}  // namespace mlbench
