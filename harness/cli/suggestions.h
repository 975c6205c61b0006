#pragma once

#include "support/command_description.h"

namespace mlbench::cli {

/// The names, keys and runs that the shell can offer for an option. It changes nothing on disk.
Strings suggest_values(const OptionDescription& option, const Strings& typed);

/// What `list` can list, and the states by which it filters.
Strings listable();
Strings run_states();

}  // namespace mlbench::cli
