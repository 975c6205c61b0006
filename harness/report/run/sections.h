#pragma once

// The parts of a run's report. One that has nothing to show is empty, and is not printed.

#include <functional>
#include <optional>

#include "harness/report/run/run_report.h"

namespace mlbench::report {

/// The time of each trial, and a table of their figures.
Section trials_section(const DiagnosedRun& diagnosed);
/// Quality, loss and throughput against time.
Section training_section(const DiagnosedRun& diagnosed);
Section metrics_section(const analysis::Run& run);
Section gpus_section(const DiagnosedRun& diagnosed, size_t runs_in_file);
Section nodes_section(const DiagnosedRun& diagnosed);

/// A line for each trial's quality, with the label and colour given or else its own.
void add_quality(const analysis::Run& run, const std::optional<Plot::Line>& look, Plot& plot);

/// The mean over the successful trials that have the figure.
template <typename Measure>
std::optional<double> mean_of(const analysis::Run& run, Measure measure) {
  analysis::Tally tally;
  for (const analysis::Trial& trial : run.trials) {
    const std::optional<double> value = std::invoke(measure, trial);
    if (trial.succeeded() && value) tally.add(*value);
  }
  return tally.mean();
}

/// For a grid's cell: empty if there is no value.
std::string quantity_cell(std::optional<double> value, std::string_view unit = "");
std::string minutes_text(double minutes);

}  // namespace mlbench::report
