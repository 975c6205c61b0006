#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "support/files.h"
#include "support/text.h"

namespace mlbench::mllog {

/// A value, and when it was logged.
struct Moment {
  double time_ms = 0;
  double value = 0;
};

struct Interval {
  double begin_ms = 0;
  double end_ms = 0;
};

/// A rank's own time in a step, from `mlbench_rank`.
struct RankTime {
  int64_t rank = 0;
  std::string node;
  std::string gpu_uuid;
  double compute_ms = 0;
  double input_wait_ms = 0;
};

/// How a run went, where Summary says how it ended. Each list is in order of time.
struct Timeline {
  /// From `run_start` to `run_stop`, or to the last record. Without it, there are no curves.
  std::optional<Interval> run;
  std::vector<Interval> evaluations;  ///< Disjoint, and within `run`.
  std::vector<Moment> quality;
  std::vector<Moment> loss;
  /// Work done so far, strictly growing. Empty if the log does not tell.
  std::vector<Moment> progress;
  std::string progress_unit;              ///< "samples" or "epochs"
  std::vector<Moment> logged_throughput;  ///< The workload's own figure, in samples a second.
  std::vector<RankTime> ranks;
  std::map<std::string, std::string> hyperparameters;
  Strings nccl_socket_lines;  ///< The first few in which NCCL says that it uses TCP sockets.

  /// The time between two moments that was not spent on evaluation.
  double training_seconds(Interval between) const;
  /// Progress for each second of training, over at most about 200 stretches, at the end of each.
  std::vector<Moment> throughput() const;
};

/// Passes over damaged records. Throws InputError only if the file cannot be opened.
Timeline read_timeline(const Path& log);

}  // namespace mlbench::mllog
