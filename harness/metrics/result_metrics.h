#pragma once

#include <map>

#include "harness/job/run_directory.h"
#include "results_db/rows.h"
#include "telemetry/metric.h"

namespace mlbench::metrics {

/// What a run that has ended came to, and each of its trials.
std::vector<telemetry::Metric> result_metrics(const RunRecord& record, const RunDirectory& run);

/// The results of a folder's newest runs. A run is read again only when it has changed.
class ResultMetrics {
 public:
  ResultMetrics(Path folder, size_t most_runs)
      : folder_(std::move(folder)), most_runs_(most_runs) {}

  std::vector<telemetry::Metric> collect();

 private:
  struct Known {
    std::optional<int64_t> stamp;
    std::vector<telemetry::Metric> metrics;
  };

  Path folder_;
  size_t most_runs_;
  std::map<std::string, Known> known_;
};

}  // namespace mlbench::metrics
