#pragma once

#include "harness/config/resolve.h"

namespace mlbench {

/// Throws InputError, saying where to set them, if keys that the benchmark `requires` have no
/// value.
void check_required_keys(const Configuration& configuration);

/// Throws InputError for values that are each valid but do not go together.
void check_combinations(const Configuration& configuration);

}  // namespace mlbench
