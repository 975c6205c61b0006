#include "harness/metrics/result_metrics.h"

#include "harness/job/results.h"
#include "harness/mlperf/find_sets.h"
#include "support/error.h"
#include "telemetry/energy.h"

namespace mlbench::metrics {
namespace {

using telemetry::Labels;
using telemetry::Metric;
using telemetry::Reading;

/// Gathers metrics that share labels. What is unknown is left out.
class Figures {
 public:
  Figures(Labels labels, std::vector<Metric>& metrics)
      : labels_(std::move(labels)), metrics_(metrics) {}

  Figures with(const char* label, const std::string& value) const {
    Figures more = *this;
    more.labels_.emplace_back(label, value);
    return more;
  }

  void add(const char* name, const char* help, Reading value, double factor = 1) const {
    if (value) metrics_.push_back({name, help, labels_, *value * factor});
  }

 private:
  Labels labels_;
  std::vector<Metric>& metrics_;
};

Reading score_minutes(const RunDirectory& directory) try {
  const RunState run = RunState::read(directory);
  if (run.plan.settings.text("mlperf.benchmark").empty()) return std::nullopt;
  static const mlperf::ScoringRules kRules = mlperf::load_scoring_rules(SearchPath::standard());
  return mlperf::read_run(run, kRules).score_minutes();
} catch (const InputError& error) {
  warn(fmt::format("{} has no score: {}", directory.id(), error.what()));
  return std::nullopt;
}

void add_trial(const AttemptRow& attempt, const Figures& trial) {
  const std::map<std::string_view, std::string> energies = {{telemetry::kNodeEnergyMetric, "nodes"},
                                                            {telemetry::kGpuEnergyMetric, "gpus"},
                                                            {telemetry::kCpuEnergyMetric, "cpus"}};
  trial.add("mlbench_trial_succeeded", "1 if the trial succeeded",
            attempt.state == state::kSucceeded);
  trial.add("mlbench_trial_time_to_train_seconds", "From run_start to a successful run_stop",
            attempt.minutes, 60);
  trial.add("mlbench_trial_quality", "The last eval_accuracy", attempt.quality);
  for (const auto& [name, value] : attempt.metrics) {
    if (energies.contains(name)) {
      trial.with("covers", energies.at(name))
          .add("mlbench_trial_energy_joules", "Energy to train", value);
    } else {
      trial.with("name", name).add("mlbench_trial_stat", "One of the trial's metrics", value);
    }
  }
}

}  // namespace

std::vector<Metric> result_metrics(const RunRecord& record, const RunDirectory& run) {
  const RunRow& row = record.run;
  std::vector<Metric> metrics;
  const Figures figures({{"run", row.id},
                         {"benchmark", row.benchmark},
                         {"system", row.system},
                         {"preset", row.preset},
                         {"nodes", std::to_string(row.nodes)},
                         {"caveats", join(row.caveats, ", ")}},
                        metrics);
  figures.with("state", row.state)
      .with("user", row.user)
      .with("tags", join(row.tags, ","))
      .add("mlbench_run_info", "A run that has ended", 1);
  figures.add("mlbench_run_succeeded", "1 if the run succeeded", row.state == state::kSucceeded);
  figures.add("mlbench_run_submitted_timestamp_seconds", "When it was submitted", row.submitted_ms,
              1e-3);
  figures.add("mlbench_run_time_to_train_seconds", "The mean of the trials that converged",
              row.mean_minutes, 60);
  if (row.mean_minutes) {
    figures.add("mlbench_run_score_seconds", "MLPerf's score, unverified", score_minutes(run), 60);
  }
  std::map<int, const AttemptRow*> newest;
  for (const AttemptRow& attempt : record.attempts) newest[attempt.trial] = &attempt;
  for (const auto& [trial, attempt] : newest) {
    add_trial(*attempt, figures.with("trial", std::to_string(trial)));
  }
  return metrics;
}

std::vector<Metric> ResultMetrics::collect() {
  std::map<std::string, Known> current;
  std::vector<RunRecord> changed;
  {
    // Other commands wait while this lives, so logs are read after it.
    const Results results(folder_);
    std::vector<RunRow> runs = results.database().runs();
    std::erase_if(runs, [](const RunRow& run) { return !run.stamp; });
    for (const RunRow& run : std::span(runs).last(std::min(most_runs_, runs.size()))) {
      const auto known = known_.find(run.id);
      if (known != known_.end() && known->second.stamp == run.stamp) {
        current.insert(known_.extract(known));
        continue;
      }
      changed.push_back(results.database().details(run));
      for (AttemptRow& attempt : changed.back().attempts)
        attempt.telemetry = std::vector<TelemetryRow>();
    }
  }
  for (const RunRecord& record : changed) {
    const RunDirectory run(folder_ / record.run.id);
    current[record.run.id] = {record.run.stamp, result_metrics(record, run)};
  }
  known_ = std::move(current);
  std::vector<Metric> all;
  for (const auto& [id, run] : known_)
    all.insert(all.end(), run.metrics.begin(), run.metrics.end());
  return all;
}

}  // namespace mlbench::metrics
