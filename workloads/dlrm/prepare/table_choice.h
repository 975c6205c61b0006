#pragma once

#include <string>
#include <vector>

#include "workloads/dlrm/data/source.h"

namespace mlbench::dlrm::prepare {

/// What the options say of the tables. What is empty or 0 is left to the data or the format.
struct TableChoice {
  std::vector<int64_t> rows;
  std::vector<int64_t> hot;
  bool one_hot = false;
  int64_t most_rows = 0;

  /// The chosen rows and ids a sample, and otherwise those of `tables`. Throws InputError.
  std::vector<Table> applied_to(std::vector<Table> tables) const;

  /// The same for one-hot data, to which a format with bags by default gives MLPerf's.
  std::vector<Table> applied_to_one_hot(std::vector<Table> tables, DataFormat format) const;

  /// As many tables as are chosen, or else Criteo's 26, with `rows` from `fallback`.
  std::vector<Table> outline(const std::vector<Table>& fallback) const;

  std::string describe() const;
};

}  // namespace mlbench::dlrm::prepare
