#pragma once

// Computes the means and the score of a run. The run must have been loaded to Detail::kLogs for the
// means, and to Detail::kScore for the rest.

#include <functional>
#include <optional>
#include <string>

#include "harness/run/run.h"
#include "support/statistics.h"

namespace mlbench {

/// A function that extracts one figure from a trial, such as `&Trial::throughput`.
using TrialFigure = std::function<std::optional<double>(const Trial&)>;

/// Returns the finite values of a figure for the successful trials, in the trials' order.
Values values_of(const Run& run, const TrialFigure& figure);
/// The mean of values_of(). Every mean over a run's trials is computed here.
std::optional<double> mean_of(const Run& run, const TrialFigure& figure);
/// The mean of the metric with this name.
std::optional<double> mean_metric(const Run& run, const std::string& name);

/// The times to train of the successful trials, fastest first.
Values counted_minutes(const Run& run);
/// The mean and standard deviation of counted_minutes(), without the scaling factor.
std::optional<double> mean_minutes(const Run& run);
std::optional<double> deviation_minutes(const Run& run);

/// count_converged() counts the ended trials whose logs report convergence. count_disqualified()
/// counts those among them that are scored as failures anyway, as for breaking an MLPerf rule.
int count_converged(const Run& run);
int count_disqualified(const Run& run);
/// The number of skipped trials. If the whole run was skipped, that is all its planned trials.
int count_skipped(const Run& run);

/// MLPerf's score: the mean time without the fastest and slowest trials, times the scaling factor.
/// A failed trial counts as the slowest. There is no score with too few trials, with more failures
/// than can be dropped, or with an unreadable scaling.json. For weak scaling, the score is the time
/// to train all models.
std::optional<double> score_minutes(const Run& run);
/// The mean energy of the trials that score_minutes() averages, times the scaling factor.
std::optional<double> score_joules(const Run& run);
/// Explains why the run has no score, or what is unusual about its score. It is usually empty.
std::string score_note(const Run& run);

/// Reduces the run to the number of trials that a submission takes. MLPerf's rules score every
/// window of that many consecutive trials, and pick the window with the median score. A window
/// without a score counts as the slowest. With an even number of windows, the slower of the middle
/// two is taken.
Run median_window(Run run);

}  // namespace mlbench
