#pragma once

#include "harness/config/resolve.h"

namespace mlbench {

/// Lays the `#SBATCH` lines of the `batch_script`, then what the `config_script` sets, over the
/// configuration's settings, whose paths must be absolute. Keys in `assigned`, which the user gave
/// for this submission, keep their values. Each disagreement becomes a notice.
void apply_script_layers(Configuration& configuration, const Settings& assigned);

}  // namespace mlbench
