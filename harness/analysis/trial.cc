#include "harness/analysis/trial.h"

#include "harness/job/records.h"

namespace mlbench::analysis {

bool Trial::succeeded() const { return row.state == state::kSucceeded; }

std::optional<double> Trial::seconds_to_train() const {
  return row.minutes ? std::optional(*row.minutes * 60) : std::nullopt;
}

std::optional<double> Trial::elapsed_seconds() const {
  if (!row.finished_ms) return std::nullopt;
  return (*row.finished_ms - row.started_ms) / 1e3;
}

std::optional<double> Trial::training_seconds() const {
  return timeline.run ? std::optional(timeline.training_seconds(*timeline.run)) : std::nullopt;
}

std::optional<double> Trial::evaluation_seconds() const {
  if (timeline.evaluations.empty()) return std::nullopt;
  return (timeline.run->end_ms - timeline.run->begin_ms) / 1e3 - *training_seconds();
}

std::optional<double> Trial::seconds_per_evaluation() const {
  if (timeline.evaluations.empty()) return std::nullopt;
  return *evaluation_seconds() / timeline.evaluations.size();
}

std::optional<double> Trial::progress() const {
  if (timeline.progress.empty()) return std::nullopt;
  return timeline.progress.back().value;
}

std::optional<double> Trial::throughput() const {
  if (timeline.progress.empty()) return std::nullopt;
  // A trial that has not converged may have run on long after its last word of progress.
  const double end_ms = row.minutes ? timeline.run->end_ms : timeline.progress.back().time_ms;
  const double seconds = timeline.training_seconds({timeline.run->begin_ms, end_ms});
  return seconds > 0 ? std::optional(*progress() / seconds) : std::nullopt;
}

std::optional<double> Trial::metric(const std::string& name) const {
  const auto found = row.metrics.find(name);
  return found != row.metrics.end() ? found->second : std::nullopt;
}

}  // namespace mlbench::analysis
