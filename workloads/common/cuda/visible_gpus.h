#pragma once

#include <string>

#include "support/text.h"

namespace mlbench::cuda {

struct VisibleGpus {
  Strings addresses;     ///< On the PCI bus, such as "0000:3b:00.0", by CUDA's ordinal.
  std::string why_none;  ///< In CUDA's words.
};

VisibleGpus list_visible_gpus();

/// Of the current GPU, as NVML spells it.
std::string gpu_uuid();

}  // namespace mlbench::cuda
