#pragma once

#include "support/files.h"

namespace mlbench {

/// Where the configurations, schemas and dashboards that came with the programs are.
inline Path installed_data() { return program_folder().parent_path() / "share/mlbench"; }

}  // namespace mlbench
