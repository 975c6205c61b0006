#pragma once

#include <memory>
#include <vector>

#include "workloads/embedding_store/access.h"

namespace mlbench::store {

/// Decides when a key has been seen often enough to get a row. Any thread may call it.
class Admission {
 public:
  virtual ~Admission() = default;

  /// Counts every one of `keys`, which have no row, and then lists the positions of those that have
  /// come often enough.
  virtual std::vector<uint32_t> admit(Keys keys) = 0;
  virtual int64_t bytes() = 0;
};

/// Counts exactly, and forgets a key once it is admitted.
std::unique_ptr<Admission> make_counter_filter(int frequency);

inline constexpr int kMostBloomFrequency = 255;

/// Counts in fixed memory, and forgets nothing. No key is admitted late; of the first `keys`
/// distinct ones, at most about the fraction `false_positives` is admitted early.
std::unique_ptr<Admission> make_bloom_filter(int frequency, int64_t keys, double false_positives);

}  // namespace mlbench::store
