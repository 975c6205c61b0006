#pragma once

#include "harness/config/settings.h"

namespace mlbench {

/// A notice for each value that is valid but will hardly do what its writer meant. `written` still
/// has its references, and `assigned` is the part that this submission alone was given.
Strings likely_mistakes(const std::string& benchmark, const Settings& written,
                        const Settings& assigned);

}  // namespace mlbench
