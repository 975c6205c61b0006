#pragma once

#include <functional>
#include <map>
#include <string>

#include "workloads/common/pattern.h"
#include "workloads/sdpa/cuda/tensors.h"
#include "workloads/sdpa/result.h"

namespace mlbench::sdpa {

/// Fills the inputs and times both passes, whose last results stay in the tensors. It leaves the
/// errors at 0.
Result time_passes(const Problem& problem, Tensors& tensors, int repeats, Pattern pattern,
                   const std::function<void()>& on_progress);

/// The same on the GPU with that ordinal, and with the errors.
Result run_benchmark(int ordinal, const Problem& problem, int repeats, Pattern pattern,
                     const std::function<void()>& on_progress);

/// That GPU's model, and the versions of cuDNN and CUDA's libraries.
std::map<std::string, std::string> describe_libraries(int ordinal);

}  // namespace mlbench::sdpa
