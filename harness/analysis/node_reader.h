#pragma once

#include <vector>

#include "harness/analysis/hardware.h"

namespace mlbench::analysis {

struct SampleFile {
  int job = 0;
  Path path;
};

/// The devices in one node's files, with traces of that many slices.
std::vector<Device> read_node(const std::vector<SampleFile>& files, const JobTime& time,
                              const std::vector<Trial>& trials, size_t slices);

}  // namespace mlbench::analysis
