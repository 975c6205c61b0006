#pragma once

#include <optional>

#include "workloads/common/ranks.h"
#include "workloads/dlrm/backend.h"

namespace mlbench::dlrm {

/// The exact area under the ROC curve of all that the ranks have scored, `samples` in all: the
/// share of (clicked, not clicked) pairs that are in the right order, with ties as halves. Nothing
/// if there is no such pair.
///
/// Only the clicked samples' logits travel, as they are few. Each rank sorts its own others.
inline std::optional<double> take_auc(Backend& backend, const Ranks& ranks, int64_t samples) {
  const std::vector<float> positives = ranks.concatenate(backend.positive_scores());
  const uint64_t wins = ranks.total(backend.count_wins(positives));
  const double pairs = static_cast<double>(positives.size()) * (samples - std::ssize(positives));
  return pairs > 0 ? std::optional(wins / (2 * pairs)) : std::nullopt;
}

}  // namespace mlbench::dlrm
