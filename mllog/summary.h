#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "support/files.h"
#include "support/text.h"

namespace mlbench::mllog {

/// What one log says about its run, finished or not.
struct Summary {
  int64_t records = 0;
  std::string benchmark;
  std::optional<int64_t> seed;     ///< The first.
  std::optional<double> start_ms;  ///< `run_start`
  std::optional<double> stop_ms;   ///< `run_stop`
  std::string status;              ///< That of `run_stop`.
  std::optional<double> quality;   ///< The last `eval_accuracy`.
  std::optional<double> progress;  ///< Its `epoch_num` or `samples_count`.
  std::string progress_field;
  std::map<std::string, double> stats;  ///< The last value of each member of `tracked_stats`.
  std::map<std::string, std::string> provenance;
  Strings caveats;
  std::string error;       ///< The first cause of failure that the workload gave.
  std::string damage;      ///< The first thing wrong with the log itself, with file and line.
  std::string last_words;  ///< The last line that is no record, since `run_start` if any.
  std::string first_words;
  std::string error_words;      ///< The first line after the last record that reads as an error.
  bool damaged_at_end = false;  ///< Only in a last line, which may still be being written.
  /// The other `submission_` keys.
  std::string org;
  std::string platform;
  std::string division;
  /// The earliest time of `cache_clear`, `init_start`, `init_stop`, `run_start` and `run_stop`.
  std::map<std::string, double> milestones;
  double first_ms = 0;  ///< The time of the first record.
  double last_ms = 0;   ///< The latest time of any.

  /// From `run_start` to `run_stop`. A damaged log has no time.
  std::optional<double> seconds() const;
  bool converged() const { return seconds() && status == "success"; }
  /// Why the run did not converge; empty if it did.
  std::string failure() const;
};

/// Throws InputError only if the file cannot be opened.
Summary summarize(const Path& log);

}  // namespace mlbench::mllog
