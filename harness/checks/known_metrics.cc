#include "harness/checks/known_metrics.h"

#include <fmt/core.h>

#include "harness/config/installation.h"
#include "harness/config/schema.h"
#include "harness/config/yaml.h"

namespace mlbench::checks {
namespace {

using NumberParser = std::optional<double> (*)(std::string_view);

double number_of(const YamlNode& node, NumberParser parse) {
  const std::optional<double> number = parse(node.text);
  if (!number) fail_at(node.origin, fmt::format("'{}' cannot be '{}'", node.key, node.text));
  return *number;
}

ByName numbers_of(const YamlNode& map, NumberParser parse) {
  ByName numbers;
  for (const YamlNode& member : map.children) numbers[member.key] = number_of(member, parse);
  return numbers;
}

void read_field(const YamlNode& field, KnownMetric& metric) {
  if (field.key == "peak") {
    metric.peak_table = field.text;
  } else if (field.key == "measured") {
    metric.measured = numbers_of(field, parse_number);
  } else if (field.key == "least") {
    metric.least = number_of(field, parse_percentage);
  } else if (field.key == "least_on") {
    metric.least_on = numbers_of(field, parse_percentage);
  } else if (field.key == "needs") {
    metric.needs = numbers_of(field, parse_number);
  } else if (field.key == "headline") {
    for (const YamlNode& scope : field.children) metric.headline[scope.key] = scope.text;
  } else if (field.key == "advice") {
    metric.advice = field.text;
  } else {
    fail_at(field.origin, fmt::format("a metric has no field '{}'", field.key));
  }
}

struct MetricsFile {
  ByName positions;
  std::vector<KnownMetric> metrics;
};

MetricsFile read_metrics_file() {
  MetricsFile file;
  for (const YamlNode& entry :
       load_yaml(installed_data() / "configs/checks/metrics.yaml").children) {
    KnownMetric metric{.position = static_cast<int>(file.metrics.size())};
    for (const YamlNode& field : entry.children) read_field(field, metric);
    file.positions[entry.key] = metric.position;
    file.metrics.push_back(std::move(metric));
  }
  file.metrics.push_back({.position = static_cast<int>(file.metrics.size())});
  return file;
}

const MetricsFile& metrics_file() {
  static const MetricsFile kFile = read_metrics_file();
  return kFile;
}

}  // namespace

const KnownMetric& known_metric(const std::string& name) {
  const MetricsFile& file = metrics_file();
  const std::optional<double> position = value_for(file.positions, name);
  return position ? file.metrics[static_cast<size_t>(*position)] : file.metrics.back();
}

Strings metrics_with_peaks() {
  Strings names;
  for (const auto& [name, position] : metrics_file().positions) {
    if (!known_metric(name).peak_table.empty()) names.push_back(name);
  }
  return names;
}

}  // namespace mlbench::checks
