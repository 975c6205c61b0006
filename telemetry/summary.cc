#include "telemetry/summary.h"

#include <algorithm>

#include "telemetry/sample_file.h"

namespace mlbench::telemetry {
namespace {

struct Point {
  double time_ms;
  double value;
};

/// Gathers one series over one window.
class Accumulator {
 public:
  Accumulator(const Series& series, Window window) : summary_{.series = series}, window_(window) {}

  void add(const std::optional<Point>& before, Point now) {
    const bool inside = now.time_ms >= window_.begin_ms && now.time_ms <= window_.end_ms;
    if (inside) ++summary_.samples;
    if (summary_.series.counter) {
      if (before) add_growth(*before, now);
    } else if (inside) {
      sum_ += now.value;
      summary_.minimum = std::min(summary_.minimum.value_or(now.value), now.value);
      summary_.maximum = std::max(summary_.maximum.value_or(now.value), now.value);
    }
  }

  std::optional<SeriesSummary> finish() const {
    constexpr double kRoundingMs = 0.01;
    SeriesSummary summary = summary_;
    if (summary.minimum) summary.mean = sum_ / summary.samples;
    const double length_ms = window_.end_ms - window_.begin_ms;
    if (covered_ms_ > 0 && covered_ms_ > length_ms - kRoundingMs) summary.increase = sum_;
    if (!summary.mean && !summary.increase) return std::nullopt;
    return summary;
  }

 private:
  void add_growth(Point before, Point now) {
    const double overlap_ms =
        std::min(now.time_ms, window_.end_ms) - std::max(before.time_ms, window_.begin_ms);
    if (overlap_ms <= 0 || now.value < before.value) return;
    covered_ms_ += overlap_ms;
    sum_ += (now.value - before.value) * overlap_ms / (now.time_ms - before.time_ms);
  }

  SeriesSummary summary_;
  Window window_;
  double sum_ = 0;
  double covered_ms_ = 0;
};

struct Column {
  std::optional<Point> last;
  std::vector<Accumulator> windows;
};

}  // namespace

NodeSummary summarize_samples(const Path& file, const std::vector<Window>& windows) {
  NodeSummary node;
  std::map<std::pair<std::string, std::string>, Column> columns;
  std::vector<Column*> current;
  double clock_offset_ms = 0;

  const auto on_header = [&](const SampleHeader& header) {
    node.node = header.node;
    node.facts = header.facts;
    clock_offset_ms = header.clock_offset_ms;
    current.clear();
    for (const Series& series : header.series) {
      Column& column = columns[{series.device, series.name}];
      column.last.reset();
      for (size_t i = column.windows.size(); i < windows.size(); ++i) {
        column.windows.emplace_back(series, windows[i]);
      }
      current.push_back(&column);
    }
  };
  const auto on_sample = [&](const Sample& sample) {
    for (size_t i = 0; i < current.size(); ++i) {
      if (!sample.readings[i]) continue;
      const Point now{sample.time_ms - clock_offset_ms, *sample.readings[i]};
      for (Accumulator& window : current[i]->windows) window.add(current[i]->last, now);
      current[i]->last = now;
    }
  };
  read_samples(file, on_header, on_sample);

  node.windows.resize(windows.size());
  for (const auto& [name, column] : columns) {
    for (size_t i = 0; i < windows.size(); ++i) {
      if (auto summary = column.windows[i].finish()) node.windows[i].push_back(std::move(*summary));
    }
  }
  return node;
}

}  // namespace mlbench::telemetry
