#pragma once

#include "harness/config/schema.h"

namespace mlbench {

/// The part of the schema below "telemetry".
std::span<const KeySpec> telemetry_keys();

}  // namespace mlbench
