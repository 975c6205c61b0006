#include "harness/mlperf/result_set.h"

#include <algorithm>
#include <numeric>

#include "support/error.h"

namespace mlbench::mlperf {
namespace {

std::vector<double> converged_minutes(const ResultSet& set) {
  std::vector<double> minutes;
  for (const LoggedRun& run : set.runs) {
    if (run.log.converged()) minutes.push_back(*run.minutes());
  }
  std::sort(minutes.begin(), minutes.end());
  return minutes;
}

std::optional<double> mean(const std::vector<double>& values, int first, int last) {
  if (first >= last) return std::nullopt;
  return std::accumulate(values.begin() + first, values.begin() + last, 0.0) / (last - first);
}

std::vector<Path> logs_in(const Path& path) {
  if (!fs::is_directory(path)) return {path};
  std::vector<Path> logs = list_folder(path);
  std::erase_if(logs, [](const Path& file) {
    return !file.filename().native().starts_with("result_") || file.extension() != ".txt";
  });
  // The shorter name first puts result_2 before result_10.
  std::stable_sort(logs.begin(), logs.end(), [](const Path& a, const Path& b) {
    return a.native().size() < b.native().size();
  });
  return logs;
}

}  // namespace

std::optional<double> LoggedRun::minutes() const {
  return log.seconds() ? std::optional(*log.seconds() / 60) : std::nullopt;
}

int ResultSet::converged() const { return static_cast<int>(converged_minutes(*this).size()); }

std::optional<double> ResultSet::mean_minutes() const {
  return mean(converged_minutes(*this), 0, converged());
}

std::optional<double> ResultSet::score_minutes() const {
  const int count = static_cast<int>(runs.size());
  if (!rule || count < rule->runs || count - converged() > rule->dropped) return std::nullopt;
  return mean(converged_minutes(*this), rule->dropped, count - rule->dropped);
}

Strings ResultSet::caveats() const {
  Strings all;
  for (const LoggedRun& run : runs) {
    std::copy_if(run.log.caveats.begin(), run.log.caveats.end(), std::back_inserter(all),
                 [&](const std::string& caveat) { return !contains(all, caveat); });
  }
  return all;
}

ResultSet read_result_set(const Path& path, const ScoringRules& rules) {
  ResultSet set{.path = path};
  for (const Path& file : logs_in(path)) {
    const LoggedRun& run = set.runs.emplace_back(LoggedRun{file, mllog::summarize(file)});
    if (set.benchmark.empty()) set.benchmark = run.log.benchmark;
  }
  if (set.runs.empty()) throw InputError("{} has no result_<i>.txt", path.string());
  if (rules.contains(set.benchmark)) set.rule = rules.at(set.benchmark);
  return set;
}

}  // namespace mlbench::mlperf
