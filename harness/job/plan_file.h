#pragma once

// A plan as it is stored.

#include <string>

#include "harness/job/plan.h"

namespace mlbench {

/// The content of plan.json.
std::string plan_to_json(const Plan& plan);

/// Throws InputError for a damaged file or a newer format.
Plan read_plan_file(const Path& file);

/// Its `telemetry` keys, for people to read beside the samples.
std::string telemetry_yaml(const Plan& plan);

}  // namespace mlbench
