#pragma once

#include <string>
#include <vector>

#include "harness/mlperf/result_set.h"

namespace mlbench {

/// What `find_runtime` prints. Its JSON is in mlperf_json.h.
std::string runtime_text(const std::vector<mlperf::ResultSet>& sets);
/// A row for each run, which repeats the figures of its set.
std::string runtime_csv(const std::vector<mlperf::ResultSet>& sets);

/// Why a set has no score, or what is unusual about the one it has. Otherwise empty.
std::string score_note(const mlperf::ResultSet& set);

}  // namespace mlbench
