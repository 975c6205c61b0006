#include "workloads/embedding_store/adagrad.h"

#include <cmath>

namespace mlbench::store {

// The choice among clones is made before ThreadSanitizer has started.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
[[gnu::target_clones("default", "avx2", "avx512f")]]
#endif
void apply_adagrad(float* __restrict row, const float* __restrict gradient, size_t dim,
                   float learning_rate) {
  float* accumulators = row + dim;
  for (size_t i = 0; i < dim; ++i) {
    accumulators[i] += gradient[i] * gradient[i];
    row[i] -= learning_rate * gradient[i] / std::sqrt(accumulators[i]);
  }
}

}  // namespace mlbench::store
