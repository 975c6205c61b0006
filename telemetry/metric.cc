#include "telemetry/metric.h"

#include <algorithm>
#include <set>

#include "support/error.h"
#include "support/printable.h"

namespace mlbench::telemetry {
namespace {

std::string label_text(const std::string& text) {
  const std::string escaped = replace_all(replace_all(text, "\\", "\\\\"), "\"", "\\\"");
  return '"' + replace_all(escaped, "\n", "\\n") + '"';
}

Labels with(Labels labels, const Labels& more) {
  labels.insert(labels.end(), more.begin(), more.end());
  return labels;
}

}  // namespace

Labels labels_of(const std::string& run, std::optional<int> trial, const std::string& node) {
  return {{"run", run}, {"trial", trial ? std::to_string(*trial) : ""}, {"node", node}};
}

Metric metric_of(const Series& series, Labels labels, double value) {
  labels.emplace_back(series.of_gpu() ? "gpu" : "device", series.device);
  return {"mlbench_" + series.name + (series.counter ? "_total" : ""),
          series.help.empty() ? series.name : series.help, std::move(labels), value};
}

std::vector<Metric> info_metrics(const SampleHeader& header, const Labels& labels) {
  const auto fact = [&](const std::string& name) {
    const auto found = header.facts.find(name);
    return found != header.facts.end() ? found->second : "";
  };
  std::vector<Metric> metrics = {
      {"mlbench_node_info", "What the node is",
       with(labels, {{"cpu", fact("cpu")}, {"kernel", fact("kernel")}, {"driver", fact("driver")}}),
       1}};
  std::set<std::string> gpus;
  for (const Series& series : header.series) {
    if (!series.of_gpu() || !gpus.insert(series.device).second) continue;
    const std::string gpu = "gpu" + series.device;
    metrics.push_back({"mlbench_gpu_info", "What the GPU is",
                       with(labels, {{"gpu", series.device},
                                     {"model", fact(gpu)},
                                     {"uuid", fact(gpu + ".uuid")},
                                     {"vbios", fact(gpu + ".vbios")}}),
                       1});
    if (const Reading watts = parse_number(fact(gpu + ".default_power_limit_watts"))) {
      const Series limit{"gpu_default_power_limit_watts", series.device, "The maker's power limit"};
      metrics.push_back(metric_of(limit, labels, *watts));
    }
  }
  return metrics;
}

std::vector<Metric> workload_metrics(const WorkloadFigures& figures, const Labels& labels) {
  std::vector<Metric> metrics;
  const auto add_first_of = [&](const Strings& stats, const char* name, const char* help) {
    const auto found = std::ranges::find_if(
        stats, [&](const std::string& stat) { return figures.stats.contains(stat); });
    if (found != stats.end()) metrics.push_back({name, help, labels, figures.stats.at(*found)});
  };
  add_first_of({"samples_per_second", "throughput"}, "mlbench_workload_samples_per_second",
               "Training throughput, as the workload logs it");
  add_first_of({"loss", "train_loss", "reduced_train_loss"}, "mlbench_workload_loss",
               "Training loss");
  if (figures.quality) {
    metrics.push_back(
        {"mlbench_workload_quality", "The latest eval_accuracy", labels, *figures.quality});
  }
  for (const auto& [name, value] : figures.stats) {
    metrics.push_back({"mlbench_workload_stat", "A member of the workload's tracked_stats",
                       with(labels, {{"name", name}}), value});
  }
  return metrics;
}

Labels Metric::valid_labels() const {
  Labels valid;
  for (const auto& [label, text] : labels) {
    if (!text.empty()) valid.emplace_back(label, as_utf8(text));
  }
  return valid;
}

std::string series_text(const Metric& metric) {
  Strings labels;
  for (const auto& [name, value] : metric.valid_labels()) {
    labels.push_back(name + '=' + label_text(value));
  }
  return fmt::format("{}{{{}}}", metric.name, join(labels, ","));
}

std::string exposition_text(std::vector<Metric> metrics) {
  std::ranges::stable_sort(metrics, {}, &Metric::name);
  std::string text;
  std::string_view family;
  for (const Metric& metric : metrics) {
    if (std::exchange(family, metric.name) != metric.name) {
      text += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", metric.name, metric.help,
                          metric.is_counter() ? "counter" : "gauge");
    }
    text += fmt::format("{} {}\n", series_text(metric), metric.value);
  }
  return text;
}

}  // namespace mlbench::telemetry
