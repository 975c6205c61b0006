#pragma once

#include <optional>
#include <vector>

#include "workloads/dlrm/data/id_dictionary.h"

namespace mlbench::dlrm::prepare {

struct IdStatistics {
  int64_t distinct = 0;
  bool exact = true;     ///< Otherwise `distinct` has a standard error of 0.8%.
  double top_share = 0;  ///< Of the samples that have the most frequent id.
  /// The exponent of the power law that fits the frequent ids best, if there are enough of those.
  std::optional<double> skew;
};

/// Counts the ids of one table in bounded memory. Ids that first appear after it is full, which are
/// rare ones, only add to a HyperLogLog estimate of how many there are.
class IdCensus {
 public:
  explicit IdCensus(int64_t memory_bytes) : dictionary_(memory_bytes / 2) {}

  void add(std::span<const uint32_t> ids);
  IdStatistics statistics() const;

 private:
  static constexpr int kRegisterBits = 14;

  double estimate_uncounted() const;

  IdDictionary dictionary_;
  std::vector<int32_t> numbers_;
  std::vector<int64_t> counts_;
  int64_t total_ = 0;
  std::vector<uint8_t> registers_;  ///< Empty while every id is counted.
};

}  // namespace mlbench::dlrm::prepare
