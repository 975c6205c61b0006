#include "harness/analysis/run.h"

#include <algorithm>

#include "harness/job/collect_telemetry.h"
#include "harness/job/run_checks.h"
#include "harness/mlperf/find_sets.h"
#include "harness/mlperf/import.h"
#include "harness/mlperf/set_origin.h"
#include "support/error.h"

namespace mlbench::analysis {
namespace {

const mlperf::LoggedRun* logged_in(const mlperf::ResultSet& set, const Path& file) {
  const auto found = std::ranges::find(set.runs, file, &mlperf::LoggedRun::file);
  return found != set.runs.end() ? &*found : nullptr;
}

Trial read_trial(const RunState& state, Attempt attempt, AttemptRow row, const Run& run,
                 const JobTime& time) {
  Trial trial{.row = std::move(row)};
  const Path file = state.directory.log_of(attempt);
  if (fs::exists(file)) trial.timeline = mllog::read_timeline(file);
  if (const telemetry::Window* job = time.window_of(attempt.job); job && !attempt.finished_ms) {
    attempt.finished_ms =
        std::max<int64_t>(attempt.started_ms, std::llround(job->end_ms + attempt.clock_offset_ms));
  }
  const mlperf::LoggedRun* logged = logged_in(run.set, file);
  trial.timed = window_of(attempt, logged != nullptr ? logged->log : mllog::Summary());
  trial.whole = window_of(attempt, {});
  if (logged != nullptr && run.imported) trial.energy_joules = logged->energy_joules();
  return trial;
}

/// Takes the widest measure of energy that any trial has, so that all trials' are of one kind.
void choose_energy(Run& run) {
  constexpr const char* kWholeNodes = "whole nodes";
  const std::pair<std::string_view, const char*> kScopes[] = {
      {telemetry::kNodeEnergyMetric, kWholeNodes},
      {telemetry::kGpuEnergyMetric, "GPUs only"},
      {telemetry::kCpuEnergyMetric, "CPUs and memory only"}};
  const bool switches = run.set.energy_covers() == mlperf::kCoversSystem;
  for (const Trial& trial : run.trials) {
    if (trial.energy_joules) run.energy_scope = switches ? "whole nodes and switches" : kWholeNodes;
  }
  for (const auto& [metric, scope] : kScopes) {
    const std::string name(metric);
    if (!run.metrics.contains(name)) continue;
    run.metrics[name].unit = "J";
    if (!run.energy_scope.empty()) continue;
    run.energy_scope = scope;
    for (Trial& trial : run.trials) trial.energy_joules = trial.metric(name);
  }
}

/// A benchmark's own `params.target_*`, else MLPerf's, which holds only for the real thing.
std::optional<double> target_of(const Run& run, const Settings& settings) {
  for (const std::string& key : settings.keys_in("params")) {
    const std::optional<double> value = settings.number(key);
    if (key.starts_with("params.target_") && value) return value > 0 ? value : std::nullopt;
  }
  if (!run.set.rule || !run.set.rule->targets.contains("closed") || !run.row.caveats.empty()) {
    return std::nullopt;
  }
  const mlperf::ValueRule& rule = run.set.rule->targets.at("closed");
  return rule.at_least ? rule.at_least : rule.at_most;
}

void add_description(const Path& file, Run& run) {
  try {
    if (fs::exists(file)) run.provenance.add_system_description(file);
  } catch (const InputError& error) {
    warn(error.what());
  }
}

/// What a run of ours and a folder of logs both take from their trials.
void complete(Run& run, const Settings& settings) {
  for (const Trial& trial : run.trials) {
    for (const auto& [name, value] : trial.row.metrics) run.metrics.try_emplace(name);
    run.provenance.configuration.insert(trial.timeline.hyperparameters.begin(),
                                        trial.timeline.hyperparameters.end());
  }
  run.target = target_of(run, settings);
  choose_energy(run);
}

}  // namespace

int Run::successes() const {
  return static_cast<int>(std::ranges::count_if(trials, &Trial::succeeded));
}

bool Run::in_progress() const {
  return row.state == state::kPending || row.state == state::kRunning;
}

std::string Run::progress_unit() const {
  const auto logs_it =
      std::ranges::find_if(trials, [](const Trial& one) { return one.progress().has_value(); });
  return logs_it != trials.end() ? logs_it->timeline.progress_unit : "";
}

Run read_run(const RunState& state, RunRecord record, const mlperf::ScoringRules& rules) {
  const Settings& settings = state.plan.settings;
  Run run{.row = std::move(record.run),
          .path = state.directory.path(),
          .state = state,
          .imported = !settings.text(mlperf::kFingerprintKey).empty(),
          .jobs = std::move(record.jobs),
          .set = mlperf::read_run(state, rules)};
  JobTime time = read_job_time(state);
  for (AttemptRow& row : record.attempts) {
    const Attempt* newest = state.newest_attempt(row.trial);
    if (newest == nullptr || newest->number != row.attempt) continue;
    run.trials.push_back(read_trial(state, *newest, std::move(row), run, time));
  }
  run.hardware = read_hardware(state, std::move(time), run.trials);

  for (const checks::Measurement& one : checks_of(state).findings.metrics) {
    run.metrics[one.name] = {one.unit, one.better};
  }

  if (run.imported) {
    // The version that imported the logs has no part in what they say.
    std::erase_if(record.provenance,
                  [](const ProvenanceRow& row) { return row.name == "mlbench"; });
    add_description(run.path / "system.json", run);
  } else {
    run.provenance.add_settings(settings);
    for (const char* key : {"nodes", "gpus_per_node"}) {
      run.provenance.hardware.insert(run.provenance.configuration.extract(key));
    }
  }
  // The database learns the nodes' facts only when a run has ended.
  for (const Device& node : run.hardware.nodes) {
    for (const auto& [name, value] : node.facts) {
      record.provenance.push_back({node.place.node, name, value});
    }
  }
  run.provenance.add_facts(record.provenance);
  complete(run, settings);
  return run;
}

Run read_logs(mlperf::ResultSet set) {
  Run run{.row = {.id = set.path, .benchmark = set.benchmark, .caveats = set.caveats()},
          .path = set.path,
          .imported = true};
  std::vector<ProvenanceRow> facts;
  for (const mlperf::LoggedRun& logged : set.runs) {
    const mllog::Summary& log = logged.log;
    const std::string_view outcome = log.converged()  ? state::kSucceeded
                                     : logged.running ? state::kRunning
                                                      : state::kFailed;
    run.trials.push_back({.row = {.trial = static_cast<int>(run.trials.size()),
                                  .seed = log.seed.value_or(0),
                                  .state = std::string(outcome),
                                  .reason = logged.failure(),
                                  .log = logged.file.filename(),
                                  .started_ms = std::llround(log.first_ms),
                                  .finished_ms = std::llround(log.last_ms),
                                  .minutes = log.converged() ? logged.minutes() : std::nullopt,
                                  .quality = log.quality,
                                  .metrics = {log.stats.begin(), log.stats.end()}},
                          .timeline = mllog::read_timeline(logged.file_to_reread()),
                          .energy_joules = logged.energy_joules()});
    for (const auto& [name, value] : log.provenance) facts.push_back({"", name, value});
  }
  run.row.trials_planned = static_cast<int>(run.trials.size());
  run.row.trials_succeeded = run.successes();
  const bool running = std::ranges::any_of(set.runs, &mlperf::LoggedRun::running);
  run.row.state = running                                     ? state::kRunning
                  : run.successes() == run.row.trials_planned ? state::kSucceeded
                                                              : state::kFailed;
  run.provenance.add_facts(facts);

  run.row.system = mlperf::system_of(set);
  add_description(mlperf::description_of(set, run.row.system), run);
  run.set = std::move(set);
  complete(run, {});
  return run;
}

}  // namespace mlbench::analysis
