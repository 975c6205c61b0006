#include "harness/analysis/read_runs.h"

#include "harness/analysis/wording.h"
#include "harness/job/results.h"
#include "harness/mlperf/find_sets.h"
#include "support/error.h"

namespace mlbench::analysis {
namespace {

using Indexed = std::vector<std::pair<RunState, RunRecord>>;

/// Other commands wait for the index, so it is let go before any samples are read.
Indexed look_up(const Path& folder, const std::string& reference) {
  const Results results(folder);
  Indexed runs;
  for (const RunRow& row : results.select(reference)) {
    RunRecord record = results.database().details(row);
    for (AttemptRow& attempt : record.attempts) attempt.telemetry = std::vector<TelemetryRow>();
    runs.emplace_back(RunState::read(results.directory(row)), std::move(record));
  }
  return runs;
}

mlperf::ScoringRules scoring_rules() { return mlperf::load_scoring_rules(SearchPath::standard()); }

Run read_one(const Path& results, const std::string& reference) {
  Indexed runs = look_up(results, reference);
  if (runs.size() > 1) {
    Strings ids;
    for (const auto& [state, record] : runs) ids.push_back(record.run.id);
    throw InputError("'{}' is a group of {} runs; name one of them: {}", reference, ids.size(),
                     listing(ids));
  }
  return read_run(runs[0].first, std::move(runs[0].second), scoring_rules());
}

Run read_run_directory(const Path& path) {
  const RunDirectory directory(path);
  return read_one(directory.path().parent_path(), directory.id());
}

}  // namespace

std::vector<Run> read_runs(const Path& results, const std::string& reference) {
  const mlperf::ScoringRules rules = scoring_rules();
  std::vector<Run> runs;
  for (auto& [state, record] : look_up(results, reference)) {
    runs.push_back(read_run(state, std::move(record), rules));
  }
  return runs;
}

Run read_side(const Path& results, const std::string& target) {
  if (!fs::exists(target) && target.find('/') == target.npos) return read_one(results, target);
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
