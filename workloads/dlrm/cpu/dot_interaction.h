#pragma once

#include "workloads/dlrm/cpu/buffer.h"

namespace mlbench::dlrm::cpu {

/// Sets each row of `output` to the first vector of x0's row, and the products of its pairs.
void dot_forward(const Matrix& x0, int dim, const Matrix& output);

void dot_backward(const Matrix& x0, int dim, const Matrix& output_gradient,
                  const Matrix& x0_gradient);

}  // namespace mlbench::dlrm::cpu
