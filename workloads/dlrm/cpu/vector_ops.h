#pragma once

// The step's loops over one row. Each is compiled for several vector widths, of which the loader
// picks the widest that the processor has.

#include <cstdint>

namespace mlbench::dlrm::cpu {

/// sum += values
void add(float* sum, const float* values, int64_t count);

/// sum += factor * values
void add_scaled(float* sum, const float* values, float factor, int64_t count);

float dot(const float* a, const float* b, int64_t count);

/// Adds the rows of `table` at the slots that are not kNoSlot to `sum`, which starts from zero.
void pool(float* sum, const float* table, const uint32_t* slots, int hot, int dim);

/// next = x0 * u + x
void cross_forward(float* next, const float* x0, const float* u, const float* x, int64_t count);

/// du = g * x0, and dx0 += g * u; dx0 starts from zero if `first`.
void cross_backward(float* du, float* dx0, const float* g, const float* x0, const float* u,
                    bool first, int64_t count);

/// Zeroes the gradient where ReLU's output was not positive.
void relu_backward(float* gradient, const float* output, int64_t count);

/// A step of Adagrad, or of SGD if `state` is null. Returns whether all the weights are still
/// finite.
bool optimize(float* weights, float* state, const float* gradient, float rate, int64_t count);

/// Rounds to nearest, ties to even.
void to_bf16(uint16_t* out, const float* values, int64_t count);

}  // namespace mlbench::dlrm::cpu
