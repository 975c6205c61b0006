#pragma once

// How the monitors learn which trial runs and how it goes: from a small file beside their samples,
// which the job keeps up to date.

#include "telemetry/metric.h"

namespace mlbench::telemetry {

struct LiveTrial {
  std::optional<int> trial;  ///< Absent between trials.
  WorkloadFigures figures;
};

Path live_trial_file(const Path& folder);
std::string encode_live_trial(const LiveTrial& live);
/// No trial if the file is absent or damaged.
LiveTrial read_live_trial(const Path& folder);

}  // namespace mlbench::telemetry
