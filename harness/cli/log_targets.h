#pragma once

#include <vector>

#include "harness/analysis/run.h"
#include "harness/cli/common_options.h"
#include "harness/mlperf/result_set.h"

namespace mlbench::cli {

/// The sets that `PATH|RUN...` names. A word is a path if logs exist by that name.
std::vector<mlperf::ResultSet> sets_named(const Strings& targets, const CommonOptions& options);

/// What one `PATH|RUN` names: a run, the runs of a group, or a set of logs.
std::vector<analysis::Run> runs_to_analyse(const std::string& target, const CommonOptions& options);

/// The runs that one `PATH|RUN` names, where logs alone will not do.
std::vector<RunState> runs_in(const std::string& target, const CommonOptions& options);

/// The runs that one RUN names.
std::vector<RunState> runs_named(const std::string& target, CommonOptions options);

}  // namespace mlbench::cli
