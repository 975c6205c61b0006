#include "harness/mlperf/log_folder.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstring>

#include "harness/mlperf/energy.h"
#include "harness/mlperf/json_file.h"
#include "mllog/record.h"
#include "support/clock.h"
#include "support/error.h"
#include "support/line_reader.h"

namespace mlbench::mlperf {
namespace {

/// Images, checkpoints and archives lie beside logs and may be huge, so their start decides. NULs
/// say nothing: a crash leaves blocks of them in a log.
bool is_binary(const Path& file) {
  constexpr size_t kTarMagicAt = 257;
  LineReader reader(file);
  std::string_view start;
  try {
    start = reader.next_block();
  } catch (const InputError&) {
    return false;  // It may be a gzipped log that was cut off.
  }
  if (start.size() > kTarMagicAt && start.substr(kTarMagicAt).starts_with("ustar")) return true;
  if (start.find(mllog::kToken) != start.npos) return false;
  const auto odd = std::count_if(start.begin(), start.end(), [](char c) {
    return (c > 0 && c < '\a') || (c > '\r' && c < ' ' && c != '\x1b');
  });
  return odd > std::ssize(start) / 50;
}

/// The compliance checker's output quotes the records that it faults.
bool is_checker_output(const mllog::Summary& log) {
  return log.first_words.find("Running compliance on file") != std::string::npos;
}

std::string name_of(const LoggedRun& run) { return run.file.filename(); }

/// "250101_raw_3.log" has the shape "#_raw_#.log" and the numbers "250101" and "3".
struct NamePattern {
  explicit NamePattern(const Path& file) {
    const std::string name = file.extension() == ".gz" ? file.stem() : file.filename();
    bool in_number = false;
    for (const char c : name) {
      const bool digit = std::isdigit(static_cast<unsigned char>(c)) != 0;
      if (digit && !in_number) numbers.emplace_back();
      if (digit) numbers.back() += c;
      if (!digit || !in_number) shape += digit ? '#' : c;
      in_number = digit;
    }
  }

  std::string shape;
  Strings numbers;
};

/// A trial that died at once leaves no milestone, so only its damage or its name gives it away.
/// Scripts that quote the token look damaged too, but not cut off.
void add_stillborn(std::vector<LoggedRun> doubtful, std::vector<LoggedRun>& runs,
                   Strings& warnings) {
  std::vector<NamePattern> counted;
  counted.reserve(runs.size());
  for (const LoggedRun& run : runs) counted.emplace_back(run.file);
  for (LoggedRun& run : doubtful) {
    const NamePattern name(run.file);
    bool alike = false;
    bool twin = false;
    for (const NamePattern& other : counted) {
      alike |= other.shape == name.shape;
      twin |= !name.numbers.empty() && other.numbers == name.numbers;
    }
    const mllog::Summary& log = run.log;
    const bool cut_off = log.damage.ends_with("the record is cut off");
    if (!alike && !cut_off) continue;
    if (!log.damage.empty() && !twin) {
      counted.push_back(name);
      runs.push_back(std::move(run));
      continue;
    }
    const std::string& why = !log.damage.empty()        ? log.damage
                             : !log.error_words.empty() ? log.error_words
                                                        : log.last_words;
    warnings.push_back(
        fmt::format("{} looks like a trial's log, but shows no run and is left out{}", name_of(run),
                    why.empty() ? "" : " (" + why + ")"));
  }
}

bool in_name_order(const Path& a, const Path& b) { return strverscmp(a.c_str(), b.c_str()) < 0; }

std::vector<LoggedRun> read_by_content(const LogFolder& folder, const std::vector<Path>& files,
                                       Strings& warnings) {
  std::vector<LoggedRun> runs;
  std::vector<LoggedRun> doubtful;
  for (const Path& file : files) {
    try {
      if (!folder.chosen && is_binary(file)) continue;
      LoggedRun run{file, mllog::summarize(file)};
      if (is_checker_output(run.log)) continue;
      (run.log.milestones.empty() ? doubtful : runs).push_back(std::move(run));
    } catch (const InputError& error) {
      if (folder.chosen) throw;
      warn(fmt::format("{}; if it is a log, it is left out", error.what()));
    }
  }
  add_stillborn(std::move(doubtful), runs, warnings);
  std::sort(runs.begin(), runs.end(),
            [](const LoggedRun& a, const LoggedRun& b) { return in_name_order(a.file, b.file); });
  return runs;
}

/// Officially each `result_*.txt` is a run, whatever it holds, and no other file is.
std::vector<LoggedRun> read_runs(const LogFolder& folder, Strings& warnings) {
  std::vector<Path> files = folder.files;
  std::sort(files.begin(), files.end(), in_name_order);
  std::vector<LoggedRun> runs;
  std::vector<Path> others;
  for (const Path& file : files) {
    const Path unzipped = file.extension() == ".gz" ? Path(file).replace_extension() : Path();
    if (has_official_name(file) && std::find(files.begin(), files.end(), unzipped) == files.end()) {
      runs.push_back({file, mllog::summarize(file)});
    } else {
      others.push_back(file);
    }
  }
  const auto has_records = [](const LoggedRun& run) { return run.log.records > 0; };
  std::vector<LoggedRun> found = read_by_content(folder, others, warnings);
  if (!found.empty() && std::none_of(runs.begin(), runs.end(), has_records)) return found;

  const bool official_only = !runs.empty() && !folder.chosen;
  for (LoggedRun& other : found) {
    const auto same = [&](const LoggedRun& run) { return same_run(run.log, other.log); };
    if (!official_only) {
      runs.push_back(std::move(other));
    } else if (std::none_of(runs.begin(), runs.end(), same)) {
      warnings.push_back(
          fmt::format("{} is left out: beside result_*.txt no other log counts", name_of(other)));
    }
  }
  return runs;
}

std::vector<LoggedRun> without_repeats(std::vector<LoggedRun> runs, Strings& warnings) {
  std::vector<LoggedRun> kept;
  for (LoggedRun& run : runs) {
    const auto twin = std::find_if(kept.begin(), kept.end(), [&](const LoggedRun& earlier) {
      return same_run(earlier.log, run.log);
    });
    if (twin == kept.end()) {
      kept.push_back(std::move(run));
    } else if (has_official_name(twin->file) && has_official_name(run.file)) {
      warnings.push_back(fmt::format("{} and {} hold the same run; both count, as officially",
                                     name_of(*twin), name_of(run)));
      kept.push_back(std::move(run));
    } else {
      if (more_complete(run.log, twin->log)) std::swap(run, *twin);
      const std::string damage = run.log.damage.empty() ? "" : " (" + run.log.damage + ")";
      warnings.push_back(fmt::format("{} repeats the run in {} and is left out{}", name_of(run),
                                     name_of(*twin), damage));
    }
  }
  return kept;
}

/// A log does not say that its program has died. It is taken to be alive if it was written lately,
/// shows no error, and no other run has begun since its last record.
bool seems_to_run(const LoggedRun& run, const std::vector<LoggedRun>& all) {
  constexpr Seconds kLongestSilence(600);
  const mllog::Summary& log = run.log;
  if (log.records == 0 || log.stop_ms || !log.error.empty() || !log.error_words.empty()) {
    return false;
  }
  std::error_code unknown;
  const auto written = fs::last_write_time(run.file, unknown);
  return (log.damage.empty() || log.damaged_at_end) && !unknown &&
         fs::file_time_type::clock::now() - written < kLongestSilence &&
         std::none_of(all.begin(), all.end(),
                      [&](const LoggedRun& other) { return other.log.first_ms > log.last_ms; });
}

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
        name_of(run), minutes, limit));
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
                    name_of(run), log.quality ? fmt::format("{}", *log.quality) : "not logged",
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
          fmt::format("the energy of {} is in doubt: {}{}", name_of(run), doubts[0], more));
    } catch (const InputError& error) {
      set.warnings.push_back(fmt::format("{} has no energy: {}", name_of(run), error.what()));
    }
  }
}

}  // namespace

bool has_official_name(const Path& file) {
  const std::string name = file.filename();
  return name.starts_with("result_") && (name.ends_with(".txt") || name.ends_with(".txt.gz"));
}

std::vector<ResultSet> read_log_folder(const LogFolder& folder, const ScoringRules& rules) {
  Strings warnings;
  std::vector<LoggedRun> runs = without_repeats(read_runs(folder, warnings), warnings);
  Strings names;
  for (LoggedRun& run : runs) {
    run.running = seems_to_run(run, runs);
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
