#pragma once

#include <string>
#include <vector>

#include "harness/job/results.h"

namespace mlbench {

/// {"runs": [...]}, with what `list` shows of each.
std::string run_list_json(const Results& results, const std::vector<RunRow>& runs);

/// {"group", "runs": [...]}, with each run's jobs, trials, provenance and checks too, and the
/// conclusion that suite_json() has.
std::string run_details_json(const Results& results, const std::vector<RunRow>& runs);

}  // namespace mlbench
