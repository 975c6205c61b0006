#pragma once

// Measurements as OSU's and nccl-tests' tables, and as metrics.

#include <string>
#include <vector>

#include "workloads/comm/measure.h"

namespace mlbench::comm {

std::string column_names(Operation operation);
std::string row_of(const Measurement& measurement);

/// Notes the time of the smallest size and the bandwidth of the largest. `places` has each rank's
/// node and GPU.
void note_metrics(Findings& findings, const std::string& library, const std::vector<Place>& places,
                  const Measurement& smallest, const Measurement& largest);

}  // namespace mlbench::comm
