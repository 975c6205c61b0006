#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "harness/report/escape.h"
#include "harness/report/run/run_report.h"

namespace mlbench::report {
namespace {

using analysis::Trial;

std::string findings_on(const DiagnosedRun& diagnosed, int trial) {
  Strings kinds;
  for (const analysis::Finding& finding : diagnosed.findings) {
    if (std::ranges::count(finding.trials, trial) > 0 && !contains(kinds, finding.kind)) {
      kinds.push_back(finding.kind);
    }
  }
  return join(kinds, " ");
}

constexpr const char* kRunColumns =
    "run,benchmark,preset,system,swept,tags,caveats,nodes,gpus,run_state,score_minutes";

Strings run_fields(const analysis::Run& run) {
  const RunRow& row = run.row;
  return {csv_text(row.id),
          csv_text(row.benchmark),
          csv_text(row.preset),
          csv_text(row.system),
          csv_text(row.swept),
          csv_text(join(row.tags, "; ")),
          csv_text(join(row.caveats, "; ")),
          std::to_string(row.nodes),
          std::to_string(row.gpus),
          csv_text(row.state),
          csv_number(run.set.score_minutes())};
}

constexpr const char* kTrialColumns =
    "trial,state,reason,seed,minutes,elapsed_seconds,training_seconds,evaluation_seconds,progress,"
    "progress_unit,throughput,quality,energy_joules,energy_scope,findings";

Strings trial_fields(const DiagnosedRun& diagnosed, const Trial& trial) {
  const AttemptRow& row = trial.row;
  return {std::to_string(row.trial),
          csv_text(row.state),
          csv_text(row.reason),
          std::to_string(row.seed),
          csv_number(row.minutes),
          csv_number(trial.elapsed_seconds()),
          csv_number(trial.training_seconds()),
          csv_number(trial.evaluation_seconds()),
          csv_number(trial.progress()),
          trial.timeline.progress_unit,
          csv_number(trial.throughput()),
          csv_number(row.quality),
          csv_number(trial.energy_joules),
          trial.energy_joules ? diagnosed.run.energy_scope : "",
          findings_on(diagnosed, row.trial)};
}

}  // namespace

std::string runs_csv(const std::vector<DiagnosedRun>& runs) {
  std::set<std::string> metrics;
  for (const DiagnosedRun& one : runs) {
    for (const auto& [name, kind] : one.run.metrics) metrics.insert(name);
  }
  Strings headings = {kRunColumns, kTrialColumns};
  for (const std::string& name : metrics) headings.push_back(csv_text("metric." + name));
  std::string text = join(headings, ",") + '\n';

  for (const DiagnosedRun& one : runs) {
    const std::string run = join(run_fields(one.run), ",");
    for (const Trial& trial : one.run.trials) {
      Strings fields = trial_fields(one, trial);
      for (const std::string& name : metrics) fields.push_back(csv_number(trial.metric(name)));
      text += run + ',' + join(fields, ",") + '\n';
    }
    // A run that never began a trial still has a row, so that it is not overlooked.
    if (one.run.trials.empty()) {
      text += run + std::string(split(kTrialColumns, ',').size() + metrics.size(), ',') + '\n';
    }
  }
  return text;
}

}  // namespace mlbench::report
