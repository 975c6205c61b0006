#pragma once

#include <string>
#include <vector>

#include "support/text.h"

namespace mlbench::analysis {

/// A node, or one of its GPUs.
struct Place {
  std::string node;
  std::string gpu;  ///< Its index on the node; empty for the node as a whole.

  /// "GPU 3 on n4", or "n4".
  std::string name() const { return gpu.empty() ? node : "GPU " + gpu + " on " + node; }
  bool operator==(const Place&) const = default;
};

/// Something that is wrong with a run, in plain words.
struct Finding {
  std::string kind;      ///< Public; docs/reports.md lists them.
  bool serious = false;  ///< Results may be wrong or lost, not just slow.
  std::string text;
  Strings evidence;
  std::string advice;
  std::vector<int> trials;
  std::vector<Place> places;  ///< The worst first.
};

}  // namespace mlbench::analysis
