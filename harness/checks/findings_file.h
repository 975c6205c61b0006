#pragma once

#include <string>

#include "harness/checks/check.h"
#include "support/files.h"

namespace mlbench::checks {

/// {"checks", "metrics", "facts"}, as docs/formats.md describes them.
std::string findings_to_json(const Findings& findings);

/// Empty if there is no such file. Throws InputError if it is damaged.
Findings read_findings(const Path& file);

void write_findings(const Path& file, const Findings& findings);

}  // namespace mlbench::checks
