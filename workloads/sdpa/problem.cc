#include "workloads/sdpa/problem.h"

#include <fmt/core.h>

#include <cmath>

namespace mlbench::sdpa {

std::string Problem::name(Direction direction) const {
  return fmt::format("sdpa_{}_{}_{}_{}", type_name(), mask_name(), length,
                     direction == Direction::kForward ? "forward" : "backward");
}

float Problem::softmax_scale() const { return 1 / std::sqrt(static_cast<float>(head_dim)); }

double Problem::flop(Direction direction) const {
  const double pairs = causal ? length * (length + 1.0) / 2 : 1.0 * length * length;
  const int width =
      direction == Direction::kForward ? head_dim + value_dim : 3 * head_dim + 2 * value_dim;
  return 2.0 * batch * heads * pairs * width;
}

}  // namespace mlbench::sdpa
