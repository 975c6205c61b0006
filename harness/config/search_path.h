#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/files.h"
#include "support/text.h"

namespace mlbench {

/// The folders in which configuration files are sought by name, strongest first.
class SearchPath {
 public:
  explicit SearchPath(std::vector<Path> folders) : folders_(std::move(folders)) {}

  /// $MLBENCH_CONFIG_PATH, ./configs, ~/.config/mlbench, then the installation.
  static SearchPath standard();

  /// The file for a name of some kind ("system", "benchmark"), or for a path, which is taken from
  /// `base`. The file `except` is passed over, so that a file can extend its namesake.
  /// Throws InputError, listing the names there are.
  Path find(std::string_view kind, const std::string& name, const Path& base = {},
            const Path& except = {}) const;

  /// Whether a name is to be taken as the path of a file.
  static bool is_path(const std::string& name);

  Strings names(std::string_view kind) const;

  /// The YAML files in a subfolder of each folder, strongest first.
  std::vector<Path> files_in(const Path& subfolder) const;

 private:
  std::vector<Path> folders_;
};

}  // namespace mlbench
