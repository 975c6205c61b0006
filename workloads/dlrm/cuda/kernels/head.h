#pragma once

#include "workloads/common/cuda/matrix.h"
#include "workloads/dlrm/cuda/kernels/unpack.h"

namespace mlbench::dlrm::gpu {

/// The last layer and the loss.
struct Head {
  cuda::Matrix hidden;  ///< Its input, after a ReLU.
  const float* weight;
  const float* bias;
  const Target* targets;
  float* logits;
  double* loss;  ///< The samples' losses are added to it.

  // For training. Each of the partial sums has head_partial_count() rows.
  cuda::Matrix hidden_gradient;  ///< Before the ReLU.
  float* hidden_bias_partials;
  float* weight_partials;
  float* bias_partials;
};

int head_partial_count(int samples);

/// Computes logits and loss, and with `backward` the gradients too.
void run_head(const Head& head, bool backward, cudaStream_t stream);

}  // namespace mlbench::dlrm::gpu
