#include "harness/mlperf/log_folder.h"

#include <cmath>

#include "harness/mlperf/energy.h"
#include "harness/mlperf/json_file.h"
#include "support/error.h"

namespace mlbench::mlperf {
namespace {

/// Logs may not name their benchmark, and officially the folder names them.
std::string benchmark_of(const LoggedRun& run, const ScoringRules& rules) {
  const std::string tidied = tidy_benchmark(run.log.benchmark);
  std::string folder = fs::absolute(run.file).lexically_normal().parent_path().filename();
  if (rules.contains(folder) && (has_official_name(run.file) || !rules.contains(tidied))) {
    return folder;
  }
  return rules.contains(tidied) ? tidied : run.log.benchmark;
}

std::optional<double> read_scaling_factor(const Path& folder) {
  const Path file = folder / "scaling.json";
  if (!fs::exists(file)) return std::nullopt;
  const std::optional<double> factor = read_json_object(file)["scaling_factor"].number();
  if (factor && std::isfinite(*factor) && *factor > 0) return factor;
  throw InputError("{} needs a positive number as its scaling_factor", file.string());
}

/// Officially any broken rule fails a run. This is the one that has changed a published score.
void disqualify_slow_starters(ResultSet& set) {
  for (LoggedRun& run : set.runs) {
    const std::map<std::string, double>& times = run.log.milestones;
    if (!set.rule || !set.rule->init_minutes.contains(run.log.division) || !run.log.converged() ||
        !times.contains("init_start") || !times.contains("init_stop")) {
      continue;
    }
    const double minutes = (times.at("init_stop") - times.at("init_start")) / 60'000;
    const double limit = set.rule->init_minutes.at(run.log.division);
    run.disqualified = minutes >= limit;
    if (!run.disqualified) continue;
    set.warnings.push_back(fmt::format(
        "{} took {:.1f} min to initialise, not under {}, so it is scored as a failed run",
        run.name(), minutes, limit));
  }
}

/// A run with a caveat has said that it is not the real benchmark.
void warn_of_missed_targets(ResultSet& set) {
  for (const LoggedRun& run : set.runs) {
    const mllog::Summary& log = run.log;
    if (!set.rule || !set.rule->targets.contains(log.division) || !log.converged() ||
        !log.caveats.empty()) {
      continue;
    }
    const ValueRule& target = set.rule->targets.at(log.division);
    if (log.quality && target.accepts(*log.quality)) continue;
    set.warnings.push_back(
        fmt::format("{} claims success, but its final quality is {} and the target is {}; "
                    "officially a run that never met it fails",
                    run.name(), log.quality ? fmt::format("{}", *log.quality) : "not logged",
                    target.describe()));
  }
}

void read_scaling(ResultSet& set) {
  try {
    set.scaling_factor = read_scaling_factor(set.path);
  } catch (const InputError& error) {
    set.scaling_unreadable = true;
    set.warnings.emplace_back(error.what());
  }
}

void read_power(ResultSet& set) {
  if (!fs::is_directory(set.path / "power")) return;
  for (LoggedRun& run : set.runs) {
    try {
      if (!run.minutes()) continue;
      Strings doubts;
      const Draw draw = mean_draw(power_folder_of(run.file), doubts);
      run.watts = draw.watts;
      run.watts_cover = draw.has_switches ? kCoversSystem : kCoversNodes;
      if (doubts.empty()) continue;
      const std::string more =
          doubts.size() > 1 ? fmt::format(", and {} more", doubts.size() - 1) : "";
      set.warnings.push_back(
          fmt::format("the energy of {} is in doubt: {}{}", run.name(), doubts[0], more));
    } catch (const InputError& error) {
      set.warnings.push_back(fmt::format("{} has no energy: {}", run.name(), error.what()));
    }
  }
}

}  // namespace

std::vector<ResultSet> read_log_folder(const LogFolder& folder, const ScoringRules& rules) {
  Strings warnings;
  std::vector<LoggedRun> runs = read_run_logs(folder, warnings);
  Strings names;
  for (const LoggedRun& run : runs) {
    names.push_back(folder.benchmark.empty() ? benchmark_of(run, rules) : folder.benchmark);
  }
  // A run that died before naming its benchmark belongs with the others, if they agree.
  Strings distinct;
  for (const std::string& name : names) {
    if (!name.empty() && !contains(distinct, name)) distinct.push_back(name);
  }
  std::map<std::string, ResultSet> by_name;
  for (size_t i = 0; i < runs.size(); ++i) {
    by_name[distinct.size() == 1 ? distinct[0] : names[i]].runs.push_back(std::move(runs[i]));
  }

  std::vector<ResultSet> sets;
  for (auto& [name, set] : by_name) {
    set.path = folder.path;
    set.benchmark = name;
    if (rules.contains(name)) set.rule = rules.at(name);
    set.warnings = std::exchange(warnings, {});
    if (std::string mismatch = set.benchmark_mismatch(); !mismatch.empty()) {
      set.warnings.push_back(std::move(mismatch));
    }
    read_scaling(set);
    disqualify_slow_starters(set);
    warn_of_missed_targets(set);
    read_power(set);
    sets.push_back(std::move(set));
  }
  return sets;
}

}  // namespace mlbench::mlperf
