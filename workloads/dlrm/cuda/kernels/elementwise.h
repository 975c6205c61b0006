#pragma once

// The element-wise work that follows a matrix product p.
//
// The cross layers x' = x0 * u + x are computed in the equal form x = x0 * (1 + t), where t is the
// sum of the layers' u so far. With g the gradient that x gets from the one product that reads it,
//   du of the layer before x = du of the layer after it + g * x0
//   dx0 = the sum over all x of g * (1 + t)
// so each step, forward or backward, needs only the product just made and the step before.

#include "workloads/common/cuda/matrix.h"

namespace mlbench::dlrm::gpu {

enum class Formula {
  kFirstCross,            ///< {x0}            -> {t = p + bias, x}
  kNextCross,             ///< {x0, t}         -> {t + p + bias, x}
  kLastCrossGradient,     ///< {x0, t}         -> {du = p * x0, dx0 = p * (1 + t)}
  kEarlierCrossGradient,  ///< {x0, t, du, dx0} -> {du + p * x0, dx0 + p * (1 + t)}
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
