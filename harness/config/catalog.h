#pragma once

#include <map>

#include "harness/config/search_path.h"

namespace mlbench {

/// A benchmark, suite or system that can be named.
struct CatalogEntry {
  std::string name;
  Path file;
  std::string description;
  std::map<std::string, std::string> presets;  ///< A benchmark's, with their descriptions.
  std::string default_preset;
  std::string problem;  ///< Why the file cannot be read.
};

CatalogEntry look_up(std::string_view kind, const std::string& name, const SearchPath& search);

/// All of one kind, by name. Of files that share a name, the one that would be used.
std::vector<CatalogEntry> catalog(std::string_view kind, const SearchPath& search);

}  // namespace mlbench
