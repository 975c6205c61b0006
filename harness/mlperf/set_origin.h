#pragma once

// Where a set of logs comes from. A submission keeps `results/<system>/<benchmark>` and
// `systems/<system>.json` under one folder. The set must have a run.

#include <string>

#include "harness/mlperf/result_set.h"

namespace mlbench::mlperf {

Path folder_of(const ResultSet& set);

/// From the first log that has it; empty if none has.
std::string first_logged(const ResultSet& set, std::string mllog::Summary::*field);

/// By its folder where that tells, as logs often give only a placeholder. Empty if nothing does.
std::string system_of(const ResultSet& set);

/// Empty if no folder above the set has one.
Path description_of(const ResultSet& set, const std::string& system);

}  // namespace mlbench::mlperf
