#pragma once

#include <string>
#include <vector>

#include "harness/mlperf/result_set.h"

namespace mlbench {

/// What `find_runtime` prints.
std::string runtime_text(const std::vector<mlperf::ResultSet>& sets);
std::string runtime_json(const std::vector<mlperf::ResultSet>& sets);

}  // namespace mlbench
