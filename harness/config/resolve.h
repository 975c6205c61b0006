#pragma once

#include <string>
#include <vector>

#include "harness/config/search_path.h"
#include "harness/config/settings.h"
#include "support/process.h"

namespace mlbench {

struct Assignment {
  std::string text;    ///< "KEY=VALUE"
  std::string option;  ///< What the user typed to make it, such as "--set".
};

struct Selection {
  std::string benchmark;  ///< A name or a file.
  std::string system;
  std::vector<Assignment> assignments;  ///< Weakest first.
  Settings overrides;                   ///< A suite's, which are weaker than the assignments.
};

struct Configuration {
  std::string benchmark;
  std::string system;
  /// Checked, with paths absolute. Only values that depend on the trial still hold references.
  Settings settings;
  Strings notices;  ///< What the user should be told, such as that a script overrode a value.
  /// The caller's environment as a `config_script` left it.
  std::optional<Environment> environment;
};

/// Lays the layers over each other: defaults, system, benchmark, preset, the system's block for the
/// benchmark, its scripts, assignments. Throws InputError at the origin of whatever is wrong.
Configuration resolve(const Selection& selection, const SearchPath& search);

}  // namespace mlbench
