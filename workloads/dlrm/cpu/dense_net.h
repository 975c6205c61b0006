#pragma once

#include <span>
#include <vector>

#include "workloads/dlrm/cpu/matmul.h"
#include "workloads/dlrm/model/dense_layout.h"

namespace mlbench::dlrm::cpu {

/// The forward and backward passes of everything but the tables.
class DenseNet {
 public:
  /// `weights` and `gradients` are flat buffers as the layout has them, and must outlive this.
  DenseNet(const ModelSpec& spec, int batch, Precision precision, float* weights, float* gradients);

  /// The caller fills in the features, and x0 beyond its first vector.
  const Matrix& features() const { return features_; }
  const Matrix& x0() const { return x_.front(); }
  std::span<const float> forward();

  /// Sets every layer's gradient, and returns x0's.
  const Matrix& backward(std::span<const float> logit_gradients);

 private:
  struct Activation {
    Matrix output;
    Matrix gradient;
  };

  Matrix weight(const Linear& layer) const;
  void apply(const Linear& layer, const Matrix& input, const Matrix& output, bool relu);
  Matrix forward_mlp(const std::vector<Linear>& layers, const std::vector<Activation>& activations,
                     Matrix input);
  void backward_head(std::span<const float> logit_gradients);
  /// Leaves the input's gradient out if that matrix is null.
  void backward_mlp(const std::vector<Linear>& layers, const std::vector<Activation>& activations,
                    const Activation& input);
  void forward_cross();
  void backward_cross();
  void set_weight_gradient(const Linear& layer, const Matrix& input, const Matrix& output_gradient);

  DenseLayout layout_;
  int dim_;
  int64_t batch_;
  float* weights_;
  float* gradients_;
  Matmul matmul_;
  Arena arena_;

  Matrix features_;
  std::vector<Activation> bottom_;
  std::vector<Matrix> x_;  ///< x0, then each cross layer's output, or the dot interaction's.
  std::vector<Matrix> v_;  ///< down(x)
  std::vector<Matrix> u_;  ///< up(v), and in the backward pass its gradient.
  Matrix x_gradient_;
  Matrix v_gradient_;
  Matrix x0_gradient_;
  std::vector<Activation> top_;
  std::vector<float> logits_;
};

}  // namespace mlbench::dlrm::cpu
