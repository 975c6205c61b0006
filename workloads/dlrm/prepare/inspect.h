#pragma once

#include "workloads/dlrm/data/source.h"
#include "workloads/dlrm/prepare/budget.h"
#include "workloads/dlrm/prepare/id_census.h"
#include "workloads/dlrm/prepare/table_choice.h"

namespace mlbench::dlrm::prepare {

struct InspectSettings {
  std::vector<Path> paths;
  TableChoice tables;  ///< For data that do not describe themselves.
  /// How many samples of binary data to read; 0 for all. By default, those of 4 GB.
  std::optional<int64_t> sample;
  Budget budget;
};

struct Inspection {
  DataSource source;  ///< With each part's rows, and the tables if they are known.
  std::vector<int> hot;
  int64_t rows_read = 0;  ///< What follows is of these.
  int64_t clicks = 0;
  std::vector<IdStatistics> ids;  ///< Of each table; of a bag, the first id counts.

  /// The median of the tables'.
  std::optional<double> skew() const;
  /// Which of MLPerf's data these are by their counts: "all", "train", "eval" or "eval+test".
  std::optional<std::string_view> official_split() const;
};

/// Throws InputError for the first fault in what it reads.
Inspection inspect(const InspectSettings& settings);

}  // namespace mlbench::dlrm::prepare
