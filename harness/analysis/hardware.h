#pragma once

// What the monitors saw, reduced to what findings and plots need.

#include <cmath>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "harness/analysis/finding.h"
#include "harness/analysis/trace.h"
#include "harness/analysis/trial.h"
#include "harness/job/run_state.h"

namespace mlbench::analysis {

struct Tally {
  int64_t count = 0;
  double minimum = INFINITY;
  double maximum = -INFINITY;
  double sum = 0;

  void add(double value);
  void add(const Tally& other);
  std::optional<double> mean() const {
    return count > 0 ? std::optional(sum / count) : std::nullopt;
  }
};

/// One series of one device during one trial.
struct Readings {
  Tally all;     ///< A gauge, within the timed part.
  Tally loaded;  ///< The same, while its GPU was busy.
  /// A counter's growth from the trial's launch to its end, and when it was first seen to grow.
  double increase = 0;
  double first_increase_ms = 0;
};

/// A node, a GPU, or a network port. A "period" is a place in the run's list of trials, or the one
/// after the last for all the time outside them.
struct Device {
  Place place;
  std::string port;
  telemetry::Facts facts;  ///< A GPU's lack the prefix "gpu0.", and its model is "model".
  std::map<std::string, Trace, std::less<>> traces;
  std::map<std::string, std::vector<Readings>, std::less<>> readings;  ///< By period.
  std::map<size_t, std::set<int>> xids;                                ///< By period.

  /// Empty for a series that the device lacks.
  const Readings& during(size_t period, std::string_view series) const;
  /// A gauge over the timed parts of all trials.
  Tally over_trials(std::string_view series) const;
  std::string fact(const std::string& name) const;
};

/// The run's jobs end to end, without the waits between them.
class JobTime {
 public:
  void add_job(int job, telemetry::Window window);

  const telemetry::Window* window_of(int job) const;
  /// Where a moment of a job lies. The job must have been added.
  double seconds_at(int job, double time_ms) const;
  double seconds() const { return seconds_; }

 private:
  struct Stretch {
    telemetry::Window window;
    double start_seconds;
  };

  std::map<int, Stretch> jobs_;
  double seconds_ = 0;
};

struct Hardware {
  JobTime time;
  /// Each in the natural order of names.
  std::vector<Device> nodes;
  std::vector<Device> gpus;
  std::vector<Device> ports;

  std::map<std::string, std::vector<const Device*>> gpus_by_model() const;
};

/// Of the jobs that have started. One that has not said when it ended lasts until its last sample.
JobTime read_job_time(const RunState& run);

/// Reads all samples once. Memory grows with the devices and trials, not with the run's length.
Hardware read_hardware(const RunState& run, JobTime time, const std::vector<Trial>& trials);

}  // namespace mlbench::analysis
