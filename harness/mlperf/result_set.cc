#include "harness/mlperf/result_set.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "support/error.h"
#include "support/statistics.h"

namespace mlbench::mlperf {
namespace {

using Runs = std::vector<const LoggedRun*>;

Runs converged_fastest_first(std::span<const LoggedRun> runs) {
  Runs sorted;
  for (const LoggedRun& run : runs) {
    if (run.log.converged()) sorted.push_back(&run);
  }
  std::stable_sort(sorted.begin(), sorted.end(), [](const LoggedRun* a, const LoggedRun* b) {
    return a->minutes() < b->minutes();
  });
  return sorted;
}

using Figure = std::optional<double> (LoggedRun::*)() const;

/// The mean of a figure over the runs that remain when the fastest and slowest are dropped.
std::optional<double> olympic_mean(std::span<const LoggedRun> runs, const ScoringRule& rule,
                                   Figure figure) {
  Runs sorted = converged_fastest_first(runs);
  std::erase_if(sorted, [](const LoggedRun* run) { return run->disqualified; });
  const ptrdiff_t end = std::ssize(runs) - rule.dropped;
  if (std::ssize(runs) < rule.runs || std::ssize(sorted) < end || end <= rule.dropped) {
    return std::nullopt;
  }
  double sum = 0;
  for (ptrdiff_t i = rule.dropped; i < end; ++i) {
    const std::optional<double> value = (sorted[i]->*figure)();
    if (!value) return std::nullopt;
    sum += *value;
  }
  return sum / (end - rule.dropped);
}

std::optional<double> scaled_score(const ResultSet& set, Figure figure) {
  if (set.scaling_unreadable) return std::nullopt;
  const auto mean = set.rule ? olympic_mean(set.runs, *set.rule, figure) : std::nullopt;
  return mean ? std::optional(*mean * set.scaling_factor.value_or(1)) : std::nullopt;
}

}  // namespace

std::optional<double> LoggedRun::minutes() const {
  return log.seconds() ? std::optional(*log.seconds() / 60) : std::nullopt;
}

std::optional<double> LoggedRun::energy_joules() const {
  return watts && log.seconds() ? std::optional(*watts * *log.seconds()) : std::nullopt;
}

std::optional<double> LoggedRun::elapsed_minutes() const {
  if (!log.start_ms || log.stop_ms || (!log.damage.empty() && !running)) return std::nullopt;
  return (log.last_ms - *log.start_ms) / 60'000;
}

std::string_view LoggedRun::status() const {
  return log.converged() ? "converged" : running ? "running" : "failed";
}

std::string LoggedRun::failure() const {
  if (status() != "failed") return "";
  std::string why = log.failure();
  if (!log.error.empty()) return why;
  if (!cause.empty()) return why + "; " + cause;
  if (!log.error_words.empty()) return why + "; " + log.error_words;
  if (log.damage.empty() && !log.stop_ms && !log.last_words.empty()) {
    return why + "; its last words: " + log.last_words;
  }
  return why;
}

const Path& LoggedRun::file_to_reread() const {
  if (fs::is_regular_file(file)) return file;
  throw InputError("{} cannot be read twice; save it to a file first", file.string());
}

std::string tidy_benchmark(const std::string& name) {
  return replace_all(to_lower(name), "-", "_");
}

bool same_run(const mllog::Summary& a, const mllog::Summary& b) {
  if (a.seed && b.seed && a.seed != b.seed) return false;
  if (a.start_ms && b.start_ms) return a.start_ms == b.start_ms;
  return std::any_of(a.milestones.begin(), a.milestones.end(), [&](const auto& milestone) {
    const auto other = b.milestones.find(milestone.first);
    return other != b.milestones.end() && other->second == milestone.second;
  });
}

bool more_complete(const mllog::Summary& a, const mllog::Summary& b) {
  const auto worth = [](const mllog::Summary& log) {
    return std::tuple(log.converged(), log.damage.empty(), log.milestones.size(), log.records,
                      !log.error_words.empty());
  };
  return worth(a) > worth(b);
}

int ResultSet::converged() const { return static_cast<int>(converged_minutes().size()); }

int ResultSet::disqualified() const {
  return static_cast<int>(std::count_if(runs.begin(), runs.end(),
                                        [](const LoggedRun& run) { return run.disqualified; }));
}

std::vector<double> ResultSet::converged_minutes() const {
  std::vector<double> minutes;
  for (const LoggedRun* run : converged_fastest_first(runs)) minutes.push_back(*run->minutes());
  return minutes;
}

std::optional<double> ResultSet::mean_minutes() const {
  const std::vector<double> minutes = converged_minutes();
  if (minutes.empty()) return std::nullopt;
  return mean_of(minutes);
}

std::optional<double> ResultSet::deviation_minutes() const {
  const std::vector<double> minutes = converged_minutes();
  if (minutes.size() < 2) return std::nullopt;
  return std::sqrt(variance_of(minutes));
}

std::optional<double> ResultSet::score_minutes() const {
  return scaled_score(*this, &LoggedRun::minutes);
}

std::optional<double> ResultSet::energy_joules() const {
  return scaled_score(*this, &LoggedRun::energy_joules);
}

std::string_view ResultSet::energy_covers() const {
  const auto powered = std::ranges::find_if(runs, [](const LoggedRun& run) { return !!run.watts; });
  return powered != runs.end() ? powered->watts_cover : "";
}

ResultSet ResultSet::median_window() const {
  ResultSet window = *this;
  if (!rule || std::ssize(runs) <= rule->runs) return window;
  std::vector<LoggedRun>& all = window.runs;
  std::stable_sort(all.begin(), all.end(), [](const LoggedRun& a, const LoggedRun& b) {
    return a.log.start_ms.value_or(a.log.first_ms) < b.log.start_ms.value_or(b.log.first_ms);
  });
  std::vector<std::pair<double, ptrdiff_t>> scores;
  for (ptrdiff_t first = 0; first + rule->runs <= std::ssize(all); ++first) {
    const auto score =
        olympic_mean(std::span(all).subspan(first, rule->runs), *rule, &LoggedRun::minutes);
    scores.emplace_back(score.value_or(std::numeric_limits<double>::infinity()), first);
  }
  std::sort(scores.begin(), scores.end());
  all.erase(all.begin(), all.begin() + scores[scores.size() / 2].second);
  all.resize(rule->runs);
  return window;
}

Strings ResultSet::caveats() const {
  Strings all;
  for (const LoggedRun& run : runs) {
    std::copy_if(run.log.caveats.begin(), run.log.caveats.end(), std::back_inserter(all),
                 [&](const std::string& caveat) { return !contains(all, caveat); });
  }
  return all;
}

std::string ResultSet::benchmark_mismatch() const {
  Strings others;
  for (const LoggedRun& run : runs) {
    const std::string& logged = run.log.benchmark;
    if (logged.empty() || tidy_benchmark(logged) == tidy_benchmark(benchmark)) continue;
    others.push_back(fmt::format("{} ({})", run.file.filename().string(), logged));
  }
  if (others.empty()) return "";
  return fmt::format("the set is of {}, but has logs of another benchmark: {}", benchmark,
                     join(others, ", "));
}

}  // namespace mlbench::mlperf
