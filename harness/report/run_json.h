#pragma once

#include <string>
#include <vector>

#include "harness/job/results.h"

namespace mlbench {

/// {"runs": [...]}, with what `list` shows of each.
std::string run_list_json(const Results& results, const std::vector<RunRow>& runs);

/// {"group", "runs": [...]}, with each run's jobs, trials and provenance too.
std::string run_details_json(const Results& results, const std::vector<RunRow>& runs);

}  // namespace mlbench
