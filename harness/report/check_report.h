#pragma once

#include <string>
#include <vector>

#include "harness/mlperf/set_check.h"

namespace mlbench {

/// What `mlbench check` prints. Its JSON is in mlperf_json.h.
std::string check_text(const std::vector<mlperf::SetCheck>& sets);

/// "passed", "failed" or "skipped".
std::string outcome_of(const mlperf::Convergence& convergence);

}  // namespace mlbench
