#pragma once

#include <vector>

#include "harness/cli/common_options.h"
#include "harness/mlperf/result_set.h"

namespace mlbench::cli {

/// The sets that `PATH|RUN...` names. A word is a path if one exists by that name.
std::vector<mlperf::ResultSet> sets_named(const Strings& targets, const CommonOptions& options);

/// The runs that one RUN names.
std::vector<RunState> runs_named(const std::string& target, CommonOptions options);

}  // namespace mlbench::cli
