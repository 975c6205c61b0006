#include "telemetry/summary.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "telemetry/sample_file.h"

namespace mlbench::telemetry {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct Point {
  double time_ms;
  double value;
};

/// Gathers one series over one window.
class Accumulator {
 public:
  void add_reading(double value) {
    ++samples_;
    sum_ += value;
    minimum_ = std::min(minimum_, value);
    maximum_ = std::max(maximum_, value);
  }

  /// Takes the window's part of the time between two readings.
  void add_step(Point before, Point now, Window window, bool counter, double longest_gap_ms) {
    const double step_ms = now.time_ms - before.time_ms;
    const double overlap_ms =
        std::min(now.time_ms, window.end_ms) - std::max(before.time_ms, window.begin_ms);
    // A counter knows what happened in a long gap, though not when.
    const bool known = step_ms <= longest_gap_ms || (counter && overlap_ms == step_ms);
    fell_ |= counter && overlap_ms > 0 && now.value < before.value;
    if (overlap_ms <= 0 || !known) return;
    covered_ms_ += overlap_ms;
    total_ += overlap_ms * (counter ? (now.value - before.value) / step_ms : now.value / 1000);
  }

  std::optional<SeriesSummary> finish(const Series& series, Window window) const {
    constexpr double kRoundingMs = 0.01;
    // A clock that was set back covers some of the time twice.
    const bool covered = covered_ms_ > 0 && !fell_ &&
                         std::abs(window.end_ms - window.begin_ms - covered_ms_) < kRoundingMs;
    const bool has_mean = !series.counter && samples_ > 0;
    if (!covered && !has_mean) return std::nullopt;
    SeriesSummary summary{series, samples_};
    if (covered) (series.counter ? summary.increase : summary.integral) = total_;
    if (has_mean) {
      summary.minimum = minimum_;
      summary.mean = sum_ / samples_;
      summary.maximum = maximum_;
    }
    return summary;
  }

 private:
  int64_t samples_ = 0;
  double sum_ = 0;
  double minimum_ = kInfinity;
  double maximum_ = -kInfinity;
  double total_ = 0;
  double covered_ms_ = 0;
  bool fell_ = false;
};

struct Column {
  Series series;
  std::vector<Accumulator> windows;
  std::optional<Point> last;
};

class Summarizer {
 public:
  explicit Summarizer(const std::vector<Window>& windows) : windows_(windows) {}

  void begin(const SampleHeader& header) {
    node_ = {header.node, header.facts};
    longest_gap_ms_ = header.longest_gap_ms();
    current_.clear();
    for (const Series& series : header.series) {
      Column& column = columns_[{series.device, series.name}];
      column.series = series;
      column.windows.resize(windows_.size());
      column.last.reset();
      current_.push_back(&column);
    }
  }

  void add(const Sample& sample) {
    const auto time_ms = static_cast<double>(sample.time_ms);
    for (size_t i = 0; i < windows_.size(); ++i) {
      // A step that ends this long after a window says nothing of it.
      const Window& window = windows_[i];
      if (time_ms >= window.begin_ms && time_ms <= window.end_ms + longest_gap_ms_) {
        add_to_window(sample, i);
      }
    }
    for (size_t i = 0; i < current_.size(); ++i) {
      if (sample.readings[i]) current_[i]->last = {time_ms, *sample.readings[i]};
    }
  }

  NodeSummary finish() {
    node_.windows.resize(windows_.size());
    for (const auto& [name, column] : columns_) {
      node_.series.push_back(column.series);
      for (size_t i = 0; i < windows_.size(); ++i) {
        auto summary = column.windows[i].finish(column.series, windows_[i]);
        if (summary) node_.windows[i].push_back(std::move(*summary));
      }
    }
    return std::move(node_);
  }

 private:
  void add_to_window(const Sample& sample, size_t index) {
    const Window window = windows_[index];
    for (size_t i = 0; i < current_.size(); ++i) {
      if (!sample.readings[i]) continue;
      const Point now{static_cast<double>(sample.time_ms), *sample.readings[i]};
      Column& column = *current_[i];
      Accumulator& gathered = column.windows[index];
      if (now.time_ms <= window.end_ms) gathered.add_reading(now.value);
      if (column.last) {
        gathered.add_step(*column.last, now, window, column.series.counter, longest_gap_ms_);
      }
    }
  }

  const std::vector<Window>& windows_;
  NodeSummary node_;
  double longest_gap_ms_ = 0;
  std::map<std::pair<std::string, std::string>, Column> columns_;
  std::vector<Column*> current_;
};

}  // namespace

NodeSummary summarize_samples(const Path& file, const std::vector<Window>& windows,
                              const Strings& wanted) {
  Summarizer summarizer(windows);
  read_samples(
      file, [&](const SampleHeader& header) { summarizer.begin(header); },
      [&](const Sample& sample) { summarizer.add(sample); }, wanted);
  return summarizer.finish();
}

}  // namespace mlbench::telemetry
