#pragma once

#include "harness/config/settings.h"
#include "support/process.h"

namespace mlbench {

/// What sourcing a `config_script` gave.
struct SourcedScript {
  /// The keys that its variables stand for, and under `env` whatever else it exports.
  Settings settings;
  /// Exported variables whose values come from the caller's environment, or whose names suggest a
  /// secret. They are not among the settings.
  Strings unstored;
  /// The whole environment afterwards.
  Environment environment;
  std::string complaints;  ///< What it wrote to stderr.
};

/// Has bash source the script that `asked` names, with the variables that `asked` implies. Throws
/// InputError if it does not run to its end.
SourcedScript source_config_script(const Settings& asked);

/// In lower case, the words with which the name of a secret ends.
const Strings& secret_words();
bool names_a_secret(const std::string& name);

}  // namespace mlbench
