#include "harness/run/score.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

namespace mlbench {
namespace {

bool is_scored(const Trial& trial) {
  return trial.counts() && trial.log.converged() && trial.broken_rule.empty();
}

/// Returns MLPerf HPC's score for weak scaling, which is the time from the first model's start to
/// the last one's stop. Models that failed are left out.
std::optional<double> minutes_to_train_all(const Run& run) {
  if (!run.rule || std::ranges::count_if(run.trials, is_scored) < run.rule->runs)
    return std::nullopt;
  double start_ms = std::numeric_limits<double>::infinity();
  double stop_ms = -start_ms;
  for (const Trial& trial : run.trials) {
    if (!is_scored(trial)) continue;
    start_ms = std::min(start_ms, *trial.log.start_ms);
    stop_ms = std::max(stop_ms, *trial.log.stop_ms);
  }
  return (stop_ms - start_ms) / 60'000;
}

/// The mean of a figure over the trials that remain when the fastest and slowest are dropped.
std::optional<double> olympic_mean(std::span<const Trial> trials, const mlperf::ScoringRule& rule,
                                   const TrialFigure& figure) {
  std::vector<const Trial*> sorted;
  for (const Trial& trial : trials) {
    if (is_scored(trial)) sorted.push_back(&trial);
  }
  std::ranges::stable_sort(sorted, {}, [](const Trial* trial) { return *trial->log.seconds(); });
  const ptrdiff_t end = std::ssize(trials) - rule.dropped;
  if (std::ssize(trials) < rule.runs || std::ssize(sorted) < end || end <= rule.dropped) {
    return std::nullopt;
  }
  double sum = 0;
  for (ptrdiff_t i = rule.dropped; i < end; ++i) {
    const std::optional<double> value = figure(*sorted[i]);
    if (!value) return std::nullopt;
    sum += *value;
  }
  return sum / (end - rule.dropped);
}

std::optional<double> scaled_score(const Run& run, const TrialFigure& figure) {
  if (run.scaling_unreadable || !run.rule) return std::nullopt;
  const std::optional<double> mean = olympic_mean(run.trials, *run.rule, figure);
  return mean ? std::optional(*mean * run.scaling_factor.value_or(1)) : std::nullopt;
}

}  // namespace

Values values_of(const Run& run, const TrialFigure& figure) {
  Values values;
  for (const Trial& trial : run.trials) {
    const std::optional<double> value = trial.counts() ? figure(trial) : std::nullopt;
    if (value && std::isfinite(*value)) values.push_back(*value);
  }
  return values;
}

std::optional<double> mean_of(const Run& run, const TrialFigure& figure) {
  const Values values = values_of(run, figure);
  return values.empty() ? std::nullopt : std::optional(mean_of(values));
}

std::optional<double> mean_metric(const Run& run, const std::string& name) {
  return mean_of(run, [&](const Trial& trial) { return trial.metric(name); });
}

Values counted_minutes(const Run& run) {
  Values minutes = values_of(run, &Trial::minutes_to_train);
  std::ranges::sort(minutes);
  return minutes;
}

std::optional<double> mean_minutes(const Run& run) {
  return mean_of(run, &Trial::minutes_to_train);
}

std::optional<double> deviation_minutes(const Run& run) {
  const Values minutes = counted_minutes(run);
  return minutes.size() > 1 ? std::optional(std::sqrt(variance_of(minutes))) : std::nullopt;
}

int count_converged(const Run& run) {
  return static_cast<int>(std::ranges::count_if(
      run.trials, [](const Trial& trial) { return trial.log.converged() && !trial.running(); }));
}

int count_disqualified(const Run& run) {
  return static_cast<int>(std::ranges::count_if(
      run.trials, [](const Trial& trial) { return !trial.disqualification().empty(); }));
}

int count_skipped(const Run& run) {
  if (run.trials.empty() && run.state() == RunState::kSkipped) return run.trials_planned();
  return static_cast<int>(std::ranges::count_if(run.trials, &Trial::skipped));
}

std::optional<double> score_minutes(const Run& run) {
  if (run.weak_scaling) return minutes_to_train_all(run);
  return scaled_score(run, &Trial::minutes_to_train);
}

std::optional<double> score_joules(const Run& run) {
  if (run.weak_scaling) return std::nullopt;
  return scaled_score(run, &Trial::energy_to_train);
}

std::string score_note(const Run& run) {
  if (!run.rule) return "no MLPerf rule is known for this benchmark";
  const int required = run.rule->runs;
  if (run.weak_scaling) {
    return score_minutes(run) ? fmt::format("weak scaling: the time to train all {} models",
                                            std::ranges::count_if(run.trials, is_scored))
                              : fmt::format("weak scaling needs {} models that converge", required);
  }
  if (std::ssize(run.trials) - count_skipped(run) < required && !score_minutes(run)) {
    return fmt::format("a valid score needs {} runs", required);
  }
  if (run.scaling_unreadable) return "scaling.json gives no factor";
  if (!score_minutes(run)) {
    return fmt::format(
        "at most {} may fail{}", count_of(run.rule->dropped, "run"),
        count_disqualified(run) > 0 ? ", and a disqualified run counts as failed" : "");
  }
  Strings notes;
  if (std::ssize(run.trials) > required) {
    const std::optional<double> median = score_minutes(median_window(run));
    notes.push_back(fmt::format(
        "the summarizer's figure over all {} runs; a submission takes {}, and the median window of "
        "that many gives {} min",
        run.trials.size(), required, median ? fmt::format("{:.4f}", *median) : "-"));
  }
  if (std::ranges::any_of(run.trials, &Trial::running)) {
    notes.emplace_back("a run in progress counts as the slowest");
  }
  return join(notes, "; ");
}

Run median_window(Run run) {
  if (!run.rule || run.weak_scaling || std::ssize(run.trials) <= run.rule->runs) return run;
  const int size = run.rule->runs;
  std::vector<Trial>& all = run.trials;
  std::ranges::stable_sort(
      all, {}, [](const Trial& trial) { return trial.log.start_ms.value_or(trial.log.first_ms); });
  std::vector<std::pair<double, ptrdiff_t>> scores;
  for (ptrdiff_t first = 0; first + size <= std::ssize(all); ++first) {
    const std::optional<double> score =
        olympic_mean(std::span(all).subspan(first, size), *run.rule, &Trial::minutes_to_train);
    scores.emplace_back(score.value_or(std::numeric_limits<double>::infinity()), first);
  }
  std::ranges::sort(scores);
  all.erase(all.begin(), all.begin() + scores[scores.size() / 2].second);
  all.resize(size);
  run.gather_caveats();
  return run;
}

}  // namespace mlbench
