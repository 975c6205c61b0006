#pragma once

#include "support/command_description.h"

namespace mlbench::cli {

/// The names, keys and runs that the shell can offer for an option. It changes nothing on disk.
Strings suggest_values(const OptionDescription& option, const Strings& typed);

}  // namespace mlbench::cli
