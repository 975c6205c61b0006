#pragma once

#include <memory>

#include "workloads/common/cuda/matrix.h"

namespace mlbench::cuda {

/// What happens to a product on its way out, in this order.
struct GemmEpilogue {
  bool accumulate = false;     ///< Add what the result matrix held.
  const void* bias = nullptr;  ///< For each column, of the result's element type.
  bool relu = false;
};

/// Matrix products through cuBLASLt, with fp32 sums.
///
/// The first product of each shape times cuBLASLt's candidates on its own operands and keeps the
/// fastest. So it cannot be captured in a graph, and one that accumulates does so many times.
class Gemm {
 public:
  Gemm();
  ~Gemm();

  void multiply(const Matrix& a, const Matrix& b, const Matrix& result, cudaStream_t stream,
                GemmEpilogue epilogue = {});

 private:
  class Plans;
  std::unique_ptr<Plans> plans_;
};

}  // namespace mlbench::cuda
