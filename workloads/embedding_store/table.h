#pragma once

#include "workloads/embedding_store/access.h"
#include "workloads/embedding_store/usage.h"

namespace mlbench::store {

/// Sets a new vector. It must depend on the key alone, and not throw.
using Initializer = std::function<void(Key key, std::span<float> weights)>;

/// Vectors that Adagrad trains, by key.
class Table {
 public:
  virtual ~Table() = default;

  /// Copies out each key's vector.
  virtual void lookup(Keys keys, std::span<float> vectors) = 0;
  /// Takes a step with a gradient for each key. Those of a repeated key are summed first.
  virtual void update(Keys keys, std::span<const float> gradients) = 0;
  /// Shows `look` each row: its weights, then their accumulators.
  virtual void for_each_row(const std::function<void(Key, const float* row)>& look) = 0;

  virtual Usage usage() = 0;
  virtual Medium medium() const = 0;
};

}  // namespace mlbench::store
