#pragma once

#include <memory>
#include <string>

#include "workloads/dlrm/backend.h"
#include "workloads/dlrm/cpu/buffer.h"

namespace mlbench::dlrm::cpu {

/// What happens to a product on its way out, in this order.
struct Epilogue {
  const float* bias = nullptr;
  bool accumulate = false;  ///< Add what the result matrix held.
  bool relu = false;
};

/// Matrix products through oneDNN, with each shape's kernel kept for the next step.
class Matmul {
 public:
  /// Throws InputError for bf16 on a processor without it.
  explicit Matmul(Precision precision);
  ~Matmul();

  void multiply(const Matrix& a, const Matrix& b, const Matrix& result, Epilogue epilogue = {});

  static bool supports_bf16();
  static std::string library_version();

 private:
  class Kernels;
  std::unique_ptr<Kernels> kernels_;
};

}  // namespace mlbench::dlrm::cpu
