#pragma once

// The DLRMs in double precision, one sample at a time, for tests to hold the back ends against.
// It shares no code with them: only the forward pass is written out, and gradients come from a
// small tape of operations.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "workloads/dlrm/model/spec.h"

namespace mlbench::dlrm::reference {

/// By name: "table.3", "bottom.0.weight", "cross.1.up.bias", "head.weight". Matrices go row by row.
using Tensors = std::map<std::string, std::vector<double>>;

struct Outcome {
  double logit = 0;
  double loss = 0;
  /// The input of a ReLU that came nearest to its kink, relative to its layer's root mean square.
  double kink_distance = 0;
};

/// Evaluates one record. With `gradients`, adds `weight` times the loss's gradient to them.
Outcome evaluate(const ModelSpec& spec, const Tensors& parameters, const int32_t* record,
                 Tensors* gradients = nullptr, double weight = 1);

void optimize(Optimizer optimizer, Tensors& parameters, Tensors& state, const Tensors& gradients,
              double rate);

Tensors zeros_like(Tensors tensors);

}  // namespace mlbench::dlrm::reference
