#pragma once

#include <cstddef>

namespace mlbench::store {

/// TensorFlow's, which has no epsilon.
inline constexpr float kInitialAccumulator = 0.1F;

/// One step on a row of `dim` weights and then their `dim` accumulators. Every CPU gives the same
/// bits.
void apply_adagrad(float* row, const float* gradient, size_t dim, float learning_rate);

}  // namespace mlbench::store
