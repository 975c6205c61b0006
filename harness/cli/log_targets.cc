#include "harness/cli/log_targets.h"

#include "harness/mlperf/find_sets.h"
#include "support/error.h"

namespace mlbench::cli {

std::vector<mlperf::ResultSet> sets_named(const Strings& targets, const CommonOptions& options) {
  std::vector<Path> paths;
  for (const std::string& target : targets) {
    if (fs::exists(target) || target.find('/') != std::string::npos) {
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
  return mlperf::find_sets(paths, mlperf::load_scoring_rules(SearchPath::standard()));
}

std::vector<RunState> runs_named(const std::string& target, CommonOptions options) {
  options.run = target;
  return options.selected_runs();
}

}  // namespace mlbench::cli
