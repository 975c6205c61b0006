#pragma once

#include "launchers/launcher.h"

namespace mlbench {

struct Mount {
  std::string source;
  std::string target;
  bool read_only = false;
};

/// Reads "SOURCE:TARGET", with ":ro" or ":rw" after it. The source may hold colons.
std::optional<Mount> parse_mount(std::string_view text);

/// Whether an image is to be pulled ("docker://ubuntu", "registry#image"), as against a path.
bool is_registry_image(std::string_view image);

struct Container {
  std::string runtime;  ///< "pyxis" or "apptainer"
  std::string image;
  std::vector<Mount> mounts;
  std::string workdir;  ///< Empty: the runtime's choice.
  Strings options;      ///< Further ones for the runtime.
  /// These take the place of the image's own values, which otherwise outrank the host's.
  Environment variables;
};

/// The step that starts `command` in a container for each rank. Throws InputError for a path that
/// the runtime cannot carry.
Command container_step(const Container& container, const Launcher& launcher,
                       LaunchSettings settings, Command command);

}  // namespace mlbench
