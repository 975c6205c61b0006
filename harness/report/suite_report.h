#pragma once

// The checks of a run or a group, in each format. They take any run: one that has no checks of its
// own shows how its trials ended. All throw InputError for a damaged run directory.

#include <string>
#include <vector>

#include "harness/job/run_checks.h"

namespace mlbench {

/// Each run's checks and figures, a line for each run, and the bad nodes as an `--exclude` list.
std::string suite_text(const std::vector<RunState>& runs);

/// The same, failures first, within the 65,536 characters of a comment on a pull request.
std::string suite_markdown(const std::vector<RunState>& runs);

/// A test suite for each run, and a test case for each check.
std::string suite_junit(const std::vector<RunState>& runs);

/// {"passed", "exclude", "bad_nodes", "bad_links", "runs": [{"id", "checks", "metrics", ...}]}
std::string suite_json(const std::vector<RunState>& runs);

/// One run's checks alone, to go under its other details. Empty unless it `has_checks`; for a
/// format of your own, checks_of() has the data.
std::string run_checks_text(const RunState& run);

}  // namespace mlbench
