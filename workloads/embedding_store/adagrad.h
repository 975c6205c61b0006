#pragma once

#include "workloads/embedding_store/access.h"

namespace mlbench::store {

/// TensorFlow's, which has no epsilon.
inline constexpr float kInitialAccumulator = 0.1F;

/// Takes a step on each row, of `dim` weights and then their `dim` accumulators, with the gradient
/// at its position. Every CPU gives the same bits.
void apply_adagrad(RowRefs rows, std::span<const float* const> gradients, size_t dim,
                   float learning_rate);

}  // namespace mlbench::store
