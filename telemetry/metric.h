#pragma once

// What Prometheus is told, live or afterwards.

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "telemetry/sample_file.h"

namespace mlbench::telemetry {

using Labels = std::vector<std::pair<std::string, std::string>>;

struct Metric {
  std::string name;  ///< In full: "mlbench_gpu_energy_joules_total".
  std::string help;
  Labels labels;
  double value = 0;

  bool is_counter() const { return name.ends_with("_total"); }
  /// Without the empty ones, and in UTF-8: one stray byte makes Prometheus refuse a whole scrape.
  Labels valid_labels() const;
};

/// `run`, `trial` while one runs, and `node`.
Labels labels_of(const std::string& run, std::optional<int> trial, const std::string& node);

/// With `gpu` or `device` after the given labels.
Metric metric_of(const Series& series, Labels labels, double value);

/// `mlbench_node_info` and each GPU's `mlbench_gpu_info`, whose labels are facts.
std::vector<Metric> info_metrics(const SampleHeader& header, const Labels& labels);

/// What a workload has said of itself lately.
struct WorkloadFigures {
  std::optional<double> quality;
  std::map<std::string, double> stats;  ///< The members of `tracked_stats`.
};

std::vector<Metric> workload_metrics(const WorkloadFigures& figures, const Labels& labels);

/// `name{label="value"}`
std::string series_text(const Metric& metric);

/// Prometheus's text format.
std::string exposition_text(std::vector<Metric> metrics);

}  // namespace mlbench::telemetry
