#pragma once

#include <optional>

#include "support/text.h"

namespace mlbench::telemetry {

/// The PCI addresses of the GPUs that CUDA shows this process, in its order. It starts the driver,
/// which may take a second, but makes no context. Nothing if the driver does not answer.
std::optional<Strings> addresses_in_cuda_order();

}  // namespace mlbench::telemetry
