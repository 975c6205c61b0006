#pragma once

#include <map>

#include "harness/config/resolve.h"

namespace mlbench {

/// Figures of a good run, and the settings under which they hold.
struct RecordedReferences {
  std::string benchmark;
  std::string system;
  std::map<std::string, std::string> when;
  std::map<std::string, double> values;
};

/// The settings on which a run's figures depend. `swept` are "KEY=VALUE".
std::map<std::string, std::string> conditions_of(const Settings& settings, const Strings& swept);

/// Writes a file below a folder of the search path, in place of any with the same conditions.
Path write_references(const Path& folder, const RecordedReferences& references,
                      const std::string& run);

/// Adds the references of the file that fits best, where no layer has set them. Throws InputError
/// for a file of this system that is wrong.
void add_recorded_references(Configuration& configuration, const SearchPath& search);

}  // namespace mlbench
