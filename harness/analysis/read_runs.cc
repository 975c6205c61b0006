#include "harness/analysis/read_runs.h"

#include "harness/analysis/wording.h"
#include "harness/job/results.h"
#include "harness/mlperf/find_sets.h"
#include "support/error.h"

namespace mlbench::analysis {
namespace {

using Indexed = std::vector<std::pair<RunState, RunRecord>>;

/// Other commands wait for the index, so it is let go before any samples are read.
Indexed look_up(const Path& folder, const std::string& reference, Database::Content content) {
  const Results results(folder, content);
  Indexed runs;
  for (const RunRow& row : results.select(reference)) {
    RunRecord record = results.database().details(row);
    for (AttemptRow& attempt : record.attempts) attempt.telemetry = std::vector<TelemetryRow>();
    runs.emplace_back(RunState::read(results.directory(row)), std::move(record));
  }
  return runs;
}

mlperf::ScoringRules scoring_rules() { return mlperf::load_scoring_rules(SearchPath::standard()); }

Run read_run_directory(const Path& path) {
  const RunDirectory directory(path);
  // The folder around a copied run is no results folder, and is to get no index.
  const Path folder = directory.path().parent_path();
  const auto content =
      fs::exists(folder / "results.db") ? Database::Content::kKeep : Database::Content::kCopy;
  auto [state, record] = look_up(folder, directory.id(), content).at(0);
  return read_run(state, std::move(record), scoring_rules());
}

}  // namespace

std::vector<Run> read_runs(const Path& results, const std::string& reference) {
  const mlperf::ScoringRules rules = scoring_rules();
  std::vector<Run> runs;
  for (auto& [state, record] : look_up(results, reference, Database::Content::kKeep)) {
    runs.push_back(read_run(state, std::move(record), rules));
  }
  return runs;
}

Run read_path(const std::string& target) {
  if (mlperf::is_run_directory(target)) return read_run_directory(target);
  std::vector<mlperf::ResultSet> sets = mlperf::find_sets({target}, scoring_rules());
  if (sets.size() > 1) {
    Strings names;
    for (const auto& set : sets)
      names.push_back(fmt::format("{} ({})", set.path.string(), set.benchmark));
    throw InputError("{} holds {} sets of logs; name one of them: {}", target, sets.size(),
                     listing(names));
  }
  if (mlperf::is_run_directory(sets[0].path)) return read_run_directory(sets[0].path);
  return read_logs(std::move(sets[0]));
}

}  // namespace mlbench::analysis
