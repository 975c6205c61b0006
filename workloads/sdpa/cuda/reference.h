#pragma once

#include <functional>

#include "workloads/sdpa/cuda/tensors.h"

namespace mlbench::sdpa {

/// For each 64 rows of a head, the root mean square of the difference over that of the reference:
/// of the tile or, if that is more, of its whole tensor. The worst tile counts, so that one bad
/// multiprocessor is not lost among the good ones. NaN if any result is not a number.
struct Errors {
  double forward;
  double backward;  ///< The worst of the three gradients.
};

/// The scores that the reference holds at once.
inline constexpr int64_t kReferenceScores = 1 << 26;

/// Repeats both passes from the inputs alone, by the textbook and in fp32, and compares every
/// element of the outputs. The GPU must be idle. `on_progress` is called for each head.
Errors compare_with_reference(const Problem& problem, const Tensors& tensors,
                              const std::function<void()>& on_progress,
                              int64_t most_scores = kReferenceScores);

/// The GPU memory that this takes.
double reference_bytes(const Problem& problem);

}  // namespace mlbench::sdpa
