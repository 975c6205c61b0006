#pragma once

#include "workloads/dlrm/model/spec.h"

namespace mlbench::dlrm::gpu {

/// The hardware's root and quotient are within 2 ulp, at a fifth of the exact ones' instructions.
__device__ inline void adagrad_step(float& weight, float& state, float gradient, float rate) {
  state += gradient * gradient;
  float root;
  asm("sqrt.approx.f32 %0, %1;" : "=f"(root) : "f"(state));
  weight -= __fdividef(rate * gradient, root + kAdagradEpsilon);
}

}  // namespace mlbench::dlrm::gpu
