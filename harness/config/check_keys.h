#pragma once

#include <span>

#include "harness/config/schema.h"

namespace mlbench {

/// The part of the schema that docs/checks.md describes.
std::span<const KeySpec> check_keys();

}  // namespace mlbench
