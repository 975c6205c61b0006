#pragma once

// The element-wise work that follows a matrix product p.
//
// A cross layer is x' = x0 * u + x. So each x is x0 times a factor, and the backward pass gets that
// factor back as x / x0 instead of from a stored u. With g the gradient that an x gets from the one
// product that reads it,
//   du of the layer before x = du of the layer after it + g * x0
//   dx0 = the sum over all x of g * x / x0
// and each step, forward or backward, needs only the product just made and the step before.

#include "workloads/common/cuda/matrix.h"

namespace mlbench::dlrm::gpu {

enum class Formula {
  kFirstCross,            ///< {x0}             -> {x0 * (p + bias) + x0}
  kNextCross,             ///< {x0, x}          -> {x0 * (p + bias) + x}
  kLastCrossGradient,     ///< {x0, x}          -> {du = p * x0, dx0 = p * x / x0}
  kEarlierCrossGradient,  ///< {x0, x, du, dx0} -> {du + p * x0, dx0 + p * x / x0}
  kReluGradient,          ///< {y}             -> {p where y > 0}
};

/// An output may be the same matrix as an input, or as the product.
struct Elementwise {
  Formula formula;
  cuda::Matrix inputs[4];
  cuda::Matrix outputs[2];
  const float* bias = nullptr;
  /// The gradients' formulas leave partial column sums of their first output here.
  float* partials = nullptr;
};

/// Applies a formula to a product that is in memory. This is the portable way.
void apply(const Elementwise& work, const cuda::Matrix& product, cudaStream_t stream);
int partial_count(const cuda::Matrix& product);

}  // namespace mlbench::dlrm::gpu
