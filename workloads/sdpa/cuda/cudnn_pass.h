#pragma once

#include <memory>
#include <string>

#include "support/error.h"
#include "workloads/sdpa/cuda/tensors.h"

namespace mlbench::sdpa {

/// This GPU or this cuDNN cannot do it, which is no fault.
class Unsupported : public Error {
 public:
  using Error::Error;
};

/// One pass of attention as cuDNN's heuristics would run it, bound to its tensors and stream.
class CudnnPass {
 public:
  /// It may compile a kernel, which takes a second or so. Throws Unsupported.
  CudnnPass(const Problem& problem, Direction direction, const Tensors& tensors,
            cudaStream_t stream);
  ~CudnnPass();

  void enqueue() const;

 private:
  class Graph;
  std::unique_ptr<Graph> graph_;
};

std::string cudnn_version();

}  // namespace mlbench::sdpa
