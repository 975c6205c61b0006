#pragma once

#include <string>
#include <vector>

#include "harness/analysis/comparison.h"
#include "harness/analysis/finding.h"
#include "harness/analysis/run.h"
#include "harness/report/run/document.h"

namespace mlbench::report {

struct DiagnosedRun {
  analysis::Run run;
  std::vector<analysis::Finding> findings;

  /// Whether a finding names the trial, and not all the others too.
  bool singles_out(int trial) const;
  /// Whether a finding names the place, or a GPU in it.
  bool flags(const analysis::Place& place) const;
};

DiagnosedRun diagnosed(analysis::Run run);

std::vector<RunState> states_of(const std::vector<DiagnosedRun>& runs);

/// With `runs_in_file` above 1, plots are thinned further, to keep the whole file small.
Document run_document(const DiagnosedRun& run, size_t runs_in_file = 1);
/// The runs side by side, and then each in full.
Document group_document(const std::vector<DiagnosedRun>& runs);
/// For text and Markdown, what the summary of a group's checks lacks: findings other than failures,
/// and times to train. It may have no sections.
Document group_supplement(const std::vector<DiagnosedRun>& runs);
Document comparison_document(const DiagnosedRun& a, const DiagnosedRun& b,
                             const analysis::Comparison& comparison, double threshold);

/// A row for each trial.
std::string runs_csv(const std::vector<DiagnosedRun>& runs);
std::string runs_json(const std::vector<DiagnosedRun>& runs);
std::string comparison_json(const DiagnosedRun& a, const DiagnosedRun& b,
                            const analysis::Comparison& comparison, double threshold);

}  // namespace mlbench::report
