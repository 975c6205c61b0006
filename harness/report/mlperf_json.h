#pragma once

// What `--json` prints for find_runtime, check, import and export.

#include <string>
#include <vector>

#include "harness/mlperf/entries.h"
#include "harness/mlperf/import.h"

namespace mlbench {

std::string runtime_json(const std::vector<mlperf::ResultSet>& sets);
std::string check_json(const std::vector<mlperf::SetCheck>& sets);
std::string import_json(const std::vector<mlperf::Imported>& runs);
std::string export_json(const std::vector<mlperf::Entry>& entries, const Path& root);

}  // namespace mlbench
