#pragma once

#include <cstdint>

namespace mlbench::dlrm::gpu {

/// A shard group's rows on the GPU.
struct Rows {
  float* weights = nullptr;
  float* state = nullptr;            ///< Adagrad's; null under SGD.
  const uint32_t* places = nullptr;  ///< By slot, where only some rows are here. Otherwise null.

  constexpr int64_t place_of(uint32_t slot) const {
    return places != nullptr ? places[slot] : slot;
  }
};

}  // namespace mlbench::dlrm::gpu
