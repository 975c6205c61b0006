#pragma once

#include "harness/config/settings.h"

namespace mlbench {

/// Fills in the unset keys whose defaults follow from other keys or from this host.
void add_derived_defaults(Settings& settings);

}  // namespace mlbench
