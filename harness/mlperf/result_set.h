#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "harness/mlperf/rules.h"
#include "mllog/summary.h"

namespace mlbench::mlperf {

/// What an energy figure covers. The words are public.
inline constexpr std::string_view kCoversSystem = "nodes and switches";
inline constexpr std::string_view kCoversNodes = "nodes";
inline constexpr std::string_view kCoversGpus = "GPUs only";

/// Where a run's own monitors have measured its energy.
struct Measurement {
  std::vector<Path> sample_files;
  double clock_offset_ms = 0;  ///< How far the log's clock is ahead of the samples' common one.
  std::optional<double> node_joules;
  std::optional<double> gpu_joules;
};

struct LoggedRun {
  Path file;
  mllog::Summary log;
  std::optional<double> watts;  ///< The mean, from its `power/` logs or its measurement.
  bool running = false;
  bool disqualified =
      false;          ///< It broke a rule, and is scored as a failed run whatever it reached.
  std::string cause;  ///< Why it ended, where a run directory knows more than the log.
  std::string_view watts_cover;
  Measurement measurement;

  std::string name() const { return file.filename(); }
  std::optional<double> minutes() const;
  std::optional<double> energy_joules() const;
  /// From `run_start` to the newest record, for a run that has no `run_stop`.
  std::optional<double> elapsed_minutes() const;
  /// "converged", "running" or "failed".
  std::string_view status() const;
  /// Why it failed; empty unless it did.
  std::string failure() const;
  /// Throws InputError for a pipe, which has been read and is now empty.
  const Path& file_to_reread() const;
};

/// Logs spell names loosely: gpt-oss-20b is gpt_oss_20b.
std::string tidy_benchmark(const std::string& name);

/// Whether two logs are of one run. Durations can tie, so this goes by starts and seeds.
bool same_run(const mllog::Summary& a, const mllog::Summary& b);
/// Of two logs of one run, whether the first tells more.
bool more_complete(const mllog::Summary& a, const mllog::Summary& b);

/// The runs of one benchmark on one system, which are scored together.
struct ResultSet {
  Path path;
  std::string benchmark;
  std::optional<ScoringRule> rule;
  std::vector<LoggedRun> runs;
  std::optional<double> scaling_factor;  ///< From scaling.json.
  Strings warnings;
  bool scaling_unreadable = false;  ///< There is a scaling.json, but it gives no factor.

  int converged() const;
  int disqualified() const;
  /// The times of the runs that converged, fastest first.
  std::vector<double> converged_minutes() const;
  /// These two are of the runs that converged, and not scaled.
  std::optional<double> mean_minutes() const;
  std::optional<double> deviation_minutes() const;
  /// The scaled olympic mean, in which a failed run is the slowest. Absent with too few runs,
  /// with more failures than are dropped, or with an unreadable scaling.json.
  std::optional<double> score_minutes() const;
  /// The scaled mean energy of the runs that the score keeps.
  std::optional<double> energy_joules() const;
  /// Empty if no run has an energy.
  std::string_view energy_covers() const;
  /// The required number of runs as the rules pick them from more: of all windows of consecutive
  /// runs, that with the median score. One with no score is the slowest; of two medians, the
  /// slower.
  ResultSet median_window() const;
  Strings caveats() const;
  /// A sentence on the logs that name another benchmark than the set's; empty if none does.
  std::string benchmark_mismatch() const;
};

}  // namespace mlbench::mlperf
