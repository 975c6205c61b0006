#include "harness/mlperf/run_logs.h"

#include <algorithm>
#include <cctype>
#include <cstring>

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
        fmt::format("{} looks like a trial's log, but shows no run and is left out{}", run.name(),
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
          fmt::format("{} is left out: beside result_*.txt no other log counts", other.name()));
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
                                     twin->name(), run.name()));
      kept.push_back(std::move(run));
    } else {
      if (more_complete(run.log, twin->log)) std::swap(run, *twin);
      const std::string damage = run.log.damage.empty() ? "" : " (" + run.log.damage + ")";
      warnings.push_back(fmt::format("{} repeats the run in {} and is left out{}", run.name(),
                                     twin->name(), damage));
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

}  // namespace

bool has_official_name(const Path& file) {
  const std::string name = file.filename();
  return name.starts_with("result_") && (name.ends_with(".txt") || name.ends_with(".txt.gz"));
}

std::vector<LoggedRun> read_run_logs(const LogFolder& folder, Strings& warnings) {
  std::vector<LoggedRun> runs = without_repeats(read_runs(folder, warnings), warnings);
  for (LoggedRun& run : runs) run.running = seems_to_run(run, runs);
  return runs;
}

}  // namespace mlbench::mlperf
