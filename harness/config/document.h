#pragma once

#include <map>
#include <string>

#include "harness/config/search_path.h"
#include "harness/config/settings.h"
#include "harness/config/yaml.h"

namespace mlbench {

/// A system or benchmark file, laid over the files that it extends.
struct Document {
  std::string name;
  Settings settings;
  /// A benchmark's `presets`, or a system's `benchmarks`.
  std::map<std::string, Settings> blocks;
  std::map<std::string, std::string> block_descriptions;  ///< One for each block, perhaps empty.
};

/// `kind` is "system" or "benchmark". Keys and shapes are checked here; values once resolved.
Document load_document(std::string_view kind, const std::string& name, const SearchPath& search);

/// Throws InputError, calling the node `what`, unless it is a map or empty.
const std::vector<YamlNode>& members_of(const YamlNode& node, std::string_view what);

/// The settings that a value makes at a key or section.
Settings settings_of(const YamlNode& value, const std::string& key);

/// The setting that "KEY=VALUE" makes. The value is text as typed, unless it is in brackets and the
/// key takes a list or has one in `current`.
Settings parse_assignment(const std::string& assignment, const Origin& origin,
                          const Settings& current);

}  // namespace mlbench
