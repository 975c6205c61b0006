#pragma once

#include "workloads/common/gpu_survey.h"
#include "workloads/node/probe.h"

namespace mlbench::node {

/// A square bf16 product through cuBLASLt, a copy within `memory_share` of the GPU's free memory,
/// and copies to and from pinned host memory. Notes a skip for what the GPU cannot do.
Device open_gpu(Check& check, NodeGpu gpu, int matrix_size, double memory_share);

}  // namespace mlbench::node
