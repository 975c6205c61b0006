#pragma once

// They use all of OpenMP's threads, whose number must not change meanwhile.

#include "workloads/common/pattern.h"
#include "workloads/node/probe.h"

namespace mlbench::node {

/// A square fp32 product through oneDNN. What is wrong is counted in rows.
std::unique_ptr<Probe> make_cpu_product(int size, Pattern pattern);

/// STREAM's triad over three arrays of `bytes` in all.
std::unique_ptr<Probe> make_cpu_triad(int64_t bytes, Pattern pattern);

}  // namespace mlbench::node
