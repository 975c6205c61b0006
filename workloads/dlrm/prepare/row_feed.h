#pragma once

#include <functional>

#include "support/files.h"
#include "workloads/dlrm/data/views.h"

namespace mlbench::dlrm::prepare {

/// The work files that become useless when, after all before them, samples [first, end) are read.
using SpentFiles = std::function<std::vector<Path>(int64_t first, int64_t end)>;

inline std::vector<Path> no_files(int64_t /*first*/, int64_t /*end*/) { return {}; }

/// Samples in the order of the output, in units that threads load independently.
struct RowFeed {
  int64_t unit_rows = 0;
  int64_t unit_bytes = 0;  ///< The memory that one takes once it is loaded.
  std::function<SharedDataset(int64_t first, int64_t rows)> load;
  SpentFiles spent;  ///< Asked of whole units.
};

inline RowFeed in_order(const SharedDataset& data, SpentFiles spent = no_files) {
  return {.unit_rows = 1 << 16,
          .load = [data](int64_t first, int64_t rows) { return slice_of(data, first, rows); },
          .spent = std::move(spent)};
}

}  // namespace mlbench::dlrm::prepare
