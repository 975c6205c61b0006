#pragma once

#include <vector>

#include "workloads/common/cuda/gemm.h"
#include "workloads/dlrm/cuda/dense_parameters.h"
#include "workloads/dlrm/cuda/kernels/column_sums.h"
#include "workloads/dlrm/cuda/kernels/elementwise.h"
#include "workloads/dlrm/cuda/kernels/head.h"

namespace mlbench::dlrm::gpu {

enum class Kernels { kTuned, kPortable };

/// The forward and backward passes of everything but the tables. Its methods enqueue work, and are
/// called in the order in which they stand.
class DenseNet {
 public:
  DenseNet(const BackendSettings& settings, Kernels kernels, DenseParameters& parameters,
           double* loss);

  /// The caller fills in these two, and x0 beyond its first vector.
  const cuda::Matrix& features() const { return bottom_.front().input; }
  Target* targets() const { return targets_.data(); }
  const cuda::Matrix& x0() const { return x0_; }
  const cuda::Matrix& x0_gradient() const { return x0_gradient_; }
  const float* logits() const { return logits_.data(); }

  void forward_bottom(const Schedule& schedule);
  /// From x0 to the loss.
  void forward(bool training, const Schedule& schedule);
  /// From the loss to x0's gradient.
  void backward(Schedule& schedule);
  /// Finishes the gradients and applies them. The replicated tables' must be complete on `main`.
  void finish_step(Schedule& schedule);

 private:
  /// A linear layer with its activations.
  struct Layer {
    Linear linear;
    cuda::Matrix input;
    cuda::Matrix output;
    cuda::Matrix gradient;  ///< Of the output, before any ReLU.
    float* bias_partials = nullptr;
  };
  /// `up.output` is the cross layer's, and `up.gradient` that of u.
  struct Cross {
    Layer down;
    Layer up;
  };

  std::vector<Layer> make_mlp(const std::vector<Linear>& linears, cuda::Matrix input);
  void add_partial_sums();
  float* make_partials(int count, int columns, int64_t gradient);
  /// For the bias of a layer whose gradient comes from the product through `next`.
  void make_bias_partials(Layer& layer, const Layer& next);

  bool fuses(const cuda::Matrix& a, const cuda::Matrix& b) const;
  void multiply_and_apply(const cuda::Matrix& a, const cuda::Matrix& b, const Elementwise& work,
                          const cuda::Stream& stream);
  void forward_layer(const Layer& layer, const cuda::Stream& stream);
  void backward_through_relu(const Layer& layer, const Layer& before, const cuda::Stream& stream);
  void backward_dot(const cuda::Stream& stream);
  void backward_cross(Schedule& schedule);
  void backward_into_cross(const Layer& layer, size_t before, const cuda::Stream& stream);
  void set_weight_gradient(const Layer& layer, const cuda::Stream& stream);
  /// Gradient and update of a large layer whose weight `main` has just used for the last time.
  void release(const Layer& layer, Schedule& schedule);
  void finish_weight(const Layer& layer, Schedule& schedule);

  Kernels kernels_;
  DenseParameters& parameters_;
  int batch_;
  int dim_;
  cuda::Gemm gemm_;
  cuda::Arena arena_;
  std::vector<Layer> bottom_;
  std::vector<Cross> cross_;  ///< None with the dot interaction.
  std::vector<Layer> top_;
  cuda::Matrix x0_;
  /// As wide as the top MLP's input, for the products that a kernel of ours finishes.
  cuda::Matrix product_;
  cuda::Matrix x0_gradient_;
  cuda::Buffer<Target> targets_;
  cuda::Buffer<float> logits_;
  Head head_{};
  std::vector<PartialSums> sums_;
  cuda::Buffer<PartialSums> sums_on_gpu_;
};

}  // namespace mlbench::dlrm::gpu
