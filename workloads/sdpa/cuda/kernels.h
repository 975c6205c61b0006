#pragma once

// Plain kernels for test data and for the reference. Matrices are of fp32, row by row.

#include "workloads/common/pattern.h"
#include "workloads/sdpa/cuda/tensors.h"

namespace mlbench::sdpa {

/// From the standard normal distribution. Zeros would run faster than real data do.
void fill_normal(const Tensor& tensor, Pattern pattern, cudaStream_t stream);

/// Copies one head of one sequence, unscaled, to a matrix of `length` x `dim`.
void widen(const Tensor& tensor, int sequence, int head, float* matrix, cudaStream_t stream);

/// In place. If causal, row r sees the columns up to `first_row` + r.
void softmax(float* scores, int rows, int columns, bool causal, int first_row, cudaStream_t stream);
/// Turns the gradient of softmax's result `weights` into that of its scores.
void softmax_gradient(const float* weights, float* gradient, int rows, int columns,
                      cudaStream_t stream);

struct TileSquares {
  float of_difference;
  float of_expected;
};

/// The mean squares of each `tile` consecutive values.
void compare_tiles(const float* found, const float* expected, int64_t count, int tile,
                   TileSquares* squares, cudaStream_t stream);

}  // namespace mlbench::sdpa
