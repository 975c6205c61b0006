#pragma once

#include <cstddef>
#include <cstdint>

#include "workloads/common/cuda/runtime.h"
#include "workloads/sdpa/problem.h"

namespace mlbench::sdpa {

/// How a quantity is brought into fp8's range: what is stored is the value times the scale. cuDNN
/// reads and writes these on the GPU. The scale starts at 1, where it stays in bf16.
class Scaling {
 public:
  static constexpr float kLargestFp8 = 448;

  Scaling() { set(1); }

  float* scale() const { return slots_.data(); }
  float* descale() const { return slots_.data() + kSlotFloats; }
  /// Where a pass leaves the largest magnitude, before scaling.
  float* largest() const { return descale() + kSlotFloats; }
  float scale_on_host() const { return scale_; }

  /// The GPU must be idle for these two.
  void set(float scale);
  /// Suits the scale to the last pass's values, as training does from one step to the next.
  void adapt();

 private:
  static constexpr int64_t kSlotFloats = 4;  // cuDNN wants its tensors aligned to 16 bytes.

  cuda::Buffer<float> slots_{3 * kSlotFloats};
  float scale_ = 1;
};

/// Stored as [batch][length][heads][dim], as a transformer's projections leave it.
struct Tensor {
  Tensor(const Problem& problem, int its_heads, int its_dim);

  int64_t elements() const { return int64_t{batch} * length * heads * dim; }

  Type type;
  int batch;
  int length;
  int heads;
  int dim;
  cuda::Buffer<std::byte> memory;
  Scaling scaling;
};

/// All that the two passes read and write. `d_x` is the gradient of x.
struct Tensors {
  explicit Tensors(const Problem& problem);
  static double bytes_for(const Problem& problem);

  Tensor q, k, v, out;
  Tensor d_q, d_k, d_v, d_out;
  cuda::Buffer<float> log_sums;  ///< Of each row's exponentials, from one pass for the other.
  /// Of what stays inside a kernel: the probabilities in each pass, and the scores' gradient.
  Scaling forward_weights, backward_weights, d_scores;
};

}  // namespace mlbench::sdpa
