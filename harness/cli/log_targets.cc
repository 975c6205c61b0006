#include "harness/cli/log_targets.h"

#include <algorithm>

#include "harness/analysis/read_runs.h"
#include "harness/mlperf/find_sets.h"
#include "support/error.h"

namespace mlbench::cli {

namespace {

std::vector<mlperf::ResultSet> sets_in(const std::vector<Path>& paths) {
  return mlperf::find_sets(paths, mlperf::load_scoring_rules(SearchPath::standard()));
}

/// A word that is both, as when a benchmark is named after its program, is a path only if that
/// holds logs.
bool is_path(const std::string& target, const CommonOptions& options) {
  if (target.find('/') != std::string::npos) return true;
  if (!fs::exists(target)) return false;
  const std::vector<Path> runs = list_folder(options.results_folder());
  const auto is_named = [&](const Path& run) {
    return run.filename().string().starts_with(target) && RunDirectory(run).has_plan();
  };
  if (target != "latest" && std::none_of(runs.begin(), runs.end(), is_named)) return true;
  try {
    return !sets_in({target}).empty();
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

std::vector<mlperf::ResultSet> sets_named(const Strings& targets, const CommonOptions& options) {
  std::vector<Path> paths;
  for (const std::string& target : targets) {
    if (is_path(target, options)) {
      paths.emplace_back(target);
      continue;
    }
    try {
      for (const RunState& run : runs_named(target, options)) paths.push_back(run.directory.path());
    } catch (const InputError& error) {
      if (target == "latest") throw;
      throw InputError("'{}' is no file or folder, and {}", target, error.what());
    }
  }
  return sets_in(paths);
}

std::vector<analysis::Run> runs_to_analyse(const std::string& target,
                                           const CommonOptions& options) {
  if (!is_path(target, options)) return analysis::read_runs(options.results_folder(), target);
  std::vector<analysis::Run> runs;
  runs.push_back(analysis::read_path(target));
  return runs;
}

std::vector<RunState> runs_in(const std::string& target, const CommonOptions& options) {
  return runs_named(is_path(target, options) ? fs::absolute(target).string() : target, options);
}

std::vector<RunState> runs_named(const std::string& target, CommonOptions options) {
  options.run = target;
  return options.selected_runs();
}

}  // namespace mlbench::cli
