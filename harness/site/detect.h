#pragma once

#include <string>

namespace mlbench::site {

struct DetectOptions {
  std::string name;       ///< Empty: the cluster's or the host's.
  std::string launcher;   ///< Empty: Slurm if it can be used.
  std::string partition;  ///< Empty: the one with the most GPUs, or else the default.
};

/// A commented system file for the Slurm cluster at hand, or for this host. Throws InputError.
std::string detect_system(const DetectOptions& options);

}  // namespace mlbench::site
