#pragma once

// What a run directory records of jobs and trials. Each file has one writer at a time.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "launchers/launcher.h"

namespace mlbench {

/// The states of runs, jobs and attempts. The words are public.
namespace state {
inline constexpr std::string_view kPending = "pending";
inline constexpr std::string_view kRunning = "running";
inline constexpr std::string_view kSucceeded = "succeeded";
inline constexpr std::string_view kFailed = "failed";
inline constexpr std::string_view kSkipped = "skipped";  ///< There was nothing to try here.
inline constexpr std::string_view kCancelled = "cancelled";
inline constexpr std::string_view kLost = "lost";                ///< It vanished without a word.
inline constexpr std::string_view kFinished = "finished";        ///< A job ran all its trials.
inline constexpr std::string_view kInterrupted = "interrupted";  ///< A job or attempt was stopped.
}  // namespace state

struct Verdict {
  std::string state;
  std::string reason;

  Verdict(std::string_view new_state = {}, std::string_view why = {})
      : state(new_state), reason(why) {}

  bool is_good() const { return state == state::kSucceeded || state == state::kSkipped; }
};

/// Written by the submitter.
struct JobSubmission {
  int64_t submitted_ms = 0;
  std::optional<JobHandle> handle;     ///< Absent until the launcher has answered.
  std::optional<JobHandle> submitter;  ///< The process that asks the launcher.
  bool held = false;
  std::optional<int64_t> released_ms;  ///< When we released a held job.
  std::vector<JobHandle> after;        ///< The jobs that it waits for.
};

/// Written by the job runner.
struct JobStatus {
  Verdict verdict;  ///< running, finished or interrupted
  std::string nodes;
  int64_t started_ms = 0;
  std::optional<int64_t> finished_ms;
};

struct Job {
  int index = 0;
  JobSubmission submission;
  std::optional<JobStatus> status;
  bool cancel_requested = false;
  /// How a job that did not finish ended, written by whoever first learnt it from the launcher.
  /// The submitter writes it for a run that is skipped without one.
  std::optional<Verdict> end;
};

/// One execution of a trial, written by the job runner.
struct Attempt {
  int trial = 0;
  int number = 0;
  int job = 0;
  int64_t seed = 0;
  Verdict verdict;  ///< running, succeeded, failed, skipped or interrupted
  std::optional<int> exit_code;
  std::string nodes;
  int64_t started_ms = 0;
  std::optional<int64_t> finished_ms;
  double clock_offset_ms = 0;  ///< Of the job's first node, whose clock gives these times.

  /// Whether the trial has its result, good or bad, and is not to be run again.
  bool concluded() const { return verdict.is_good() || verdict.state == state::kFailed; }
};

}  // namespace mlbench
