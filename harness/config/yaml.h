#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "harness/config/origin.h"
#include "support/files.h"

namespace mlbench {

/// A YAML value with aliases and merge keys resolved. Scalars stay text until the schema types
/// them, because YAML's own guesses (010 is 8, no is false) are wrong for configuration.
struct YamlNode {
  enum class Kind { kEmpty, kScalar, kList, kMap };

  Kind kind = Kind::kEmpty;
  std::string key;  ///< For a member of a map.
  Origin origin;    ///< Of the key, for a member of a map.
  std::string text;
  std::vector<YamlNode> children;

  /// A member of a map, or null.
  const YamlNode* find(std::string_view name) const;
};

/// Throws InputError, with file and line, for bad syntax, a repeated key or runaway aliases.
YamlNode load_yaml(const Path& path);

/// The same for text that is in no file.
YamlNode parse_yaml(const std::string& text, const Origin& origin);

}  // namespace mlbench
