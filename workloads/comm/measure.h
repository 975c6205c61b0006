#pragma once

#include <cstdint>
#include <vector>

#include "workloads/comm/transport.h"
#include "workloads/common/check_program.h"

namespace mlbench::comm {

struct Measurement {
  Exchange exchange;
  std::vector<float> seconds;  ///< Each rank's time for one repeat.
  int64_t wrong = 0;           ///< Words, over all ranks.
  int64_t wrong_here = 0;
};

/// Times an exchange for about `seconds` and checks what it delivered. Collective.
Measurement measure(Check& check, Transport& transport, const Exchange& exchange, double seconds);

}  // namespace mlbench::comm
