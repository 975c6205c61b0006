#pragma once

#include "workloads/dlrm/testing/subject.h"

namespace mlbench::dlrm {

/// Each tensor's error, relative to its norm. `what` is for the message.
void expect_near(const reference::Tensors& actual, const reference::Tensors& expected,
                 double tolerance, const char* what);

/// Samples whose ids also run past the model's tables, as a capped model's do. None comes within
/// `margin` of a ReLU's kink, where rounding would flip a unit and hide errors smaller than that.
Records draw_samples(const ModelSpec& spec, const reference::Tensors& weights, int count,
                     uint64_t seed, double margin);

/// Holds the loss, gradients, state and weights of a few steps on all ranks against the reference.
void expect_steps_match_the_reference(const BackendUnderTest& kind, const ModelSpec& spec,
                                      int batch);

}  // namespace mlbench::dlrm
