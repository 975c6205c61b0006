#pragma once

#include <functional>

#include "support/files.h"
#include "workloads/dlrm/data/views.h"

namespace mlbench::dlrm::prepare {

/// Samples in the order of the output, in units that threads load independently.
struct RowFeed {
  int64_t unit_rows = 0;
  int64_t unit_bytes = 0;  ///< The memory that one takes once it is loaded.
  std::function<SharedDataset(int64_t first, int64_t rows)> load;
  /// The work files that only the unit from `first` on needs.
  std::function<std::vector<Path>(int64_t first)> files;
};

inline RowFeed in_order(const SharedDataset& data) {
  return {.unit_rows = 1 << 16,
          .load = [data](int64_t first, int64_t rows) { return slice_of(data, first, rows); },
          .files = [](int64_t /*first*/) { return std::vector<Path>(); }};
}

}  // namespace mlbench::dlrm::prepare
