#include "harness/cli/follow.h"

#include <algorithm>
#include <thread>

#include "harness/job/submission.h"
#include "harness/report/table.h"
#include "mllog/summary.h"
#include "support/error.h"
#include "support/stop_signal.h"
#include "support/units.h"

namespace mlbench::cli {
namespace {

std::string with_reason(const Verdict& verdict) {
  return verdict.reason.empty() ? verdict.state : verdict.state + ": " + verdict.reason;
}

/// Prints a line whenever what there is to say about a run or a trial changes.
class Narrator {
 public:
  void update(const RunState& run) {
    const std::string id = run.directory.id();
    if (run.verdict().state == state::kPending || run.report.phase == JobPhase::kUnknown) {
      if (!run.over()) tell(id, with_reason(run.verdict()));
    }
    for (const Attempt& attempt : run.attempts) {
      const std::string subject = fmt::format("{} trial {}", id, attempt.trial);
      if (&attempt != run.newest_attempt(attempt.trial)) continue;
      const Verdict verdict = run.verdict_on(attempt);
      if (verdict.state == state::kRunning) {
        tell_progress(subject, attempt, run.directory.log_of(attempt));
      } else if (attempt.finished_ms) {
        const std::string took = format_duration((*attempt.finished_ms - attempt.started_ms) / 1e3);
        tell(subject, with_reason({verdict.state + " after " + took, verdict.reason}));
      }
    }
  }

 private:
  void tell(const std::string& subject, const std::string& news) {
    if (std::exchange(last_told_[subject], news) == news) return;
    fmt::print(stderr, "{}: {}\n", subject, printable(news));
  }

  /// A long log is read less often, so that watching takes a small share of a core.
  void tell_progress(const std::string& subject, const Attempt& attempt, const Path& file) {
    if (clock_.elapsed() < next_reading_ || !fs::exists(file)) return;
    const Stopwatch reading;
    const mllog::Summary log = mllog::summarize(file);
    next_reading_ = clock_.elapsed() + std::max(Seconds(1), reading.elapsed() * 50);
    std::string news = fmt::format("running with seed {}", attempt.seed);
    if (log.quality) news = fmt::format("quality {:.5f}", *log.quality);
    if (log.progress) news += fmt::format(" at {} {:g}", log.progress_field, *log.progress);
    tell(subject, news);
  }

  std::map<std::string, std::string> last_told_;
  Stopwatch clock_;
  Seconds next_reading_{0};
};

}  // namespace

bool Watcher::refresh() {
  // A scheduler serves a whole site, so a long wait asks it twice a minute.
  constexpr Seconds kLongestGap(30);
  bool expect_a_change = false;
  for (RunState& run : runs_) {
    if (run.over()) continue;
    run.reread();
    const Job& job = run.newest_job();
    const bool at_work = job.status && !job.status->finished_ms;
    const bool queued = run.report.phase == JobPhase::kQueued;
    // A job that has stopped and is queued again may stay so for hours.
    expect_a_change |= job.cancel_requested || (job.status && at_work == queued);
  }
  const Seconds now = watching_.elapsed();
  if (!expect_a_change) calm_at_ = now;
  const Seconds eager_gap = std::max(Seconds(0.5), (now - calm_at_) / 4);
  if (now >= next_query_ || (expect_a_change && now >= last_query_ + eager_gap)) {
    consult_launchers(runs_);
    last_query_ = watching_.elapsed();
    next_query_ = last_query_ + std::clamp(now / 4, Seconds(1), kLongestGap);
  }
  return std::all_of(runs_.begin(), runs_.end(), [](const RunState& run) { return run.over(); });
}

void follow(std::vector<RunState>& runs) {
  Watcher watcher(runs);
  Narrator narrator;
  bool cancelled = false;
  for (const Stopwatch waited;;) {
    const bool over = watcher.refresh();
    for (const RunState& run : runs) narrator.update(run);
    if (over) return;
    if (stop_signal() != 0 && !std::exchange(cancelled, true)) {
      fmt::print(stderr, "Cancelling; finished trials are kept.\n");
      release_stop_signals();
      cancel(runs);
    }
    std::this_thread::sleep_for(std::clamp(waited.elapsed() / 50, Seconds(0.05), Seconds(0.5)));
  }
}

int attend(std::vector<RunState> runs, const CommonOptions& options, bool wait) {
  const auto queued = std::find_if(runs.begin(), runs.end(), [](const RunState& run) {
    return !run.over() && run.plan.settings.text("launcher") != "local";
  });
  if (wait || queued == runs.end() || stop_signal() != 0) {
    follow(runs);
    print_status(options, runs);
    return exit_code_of(runs);
  }
  Strings jobs;
  for (const RunState& run : runs) {
    if (const auto& handle = run.newest_job().submission.handle) jobs.push_back(handle->id);
    if (!options.json) fmt::print("{}\n", run.directory.id());
  }
  const RunState& first = runs.front();
  const JobSubmission& submission = queued->newest_job().submission;
  const bool held = submission.held && !submission.released_ms;
  fmt::print(stderr, "Queued as job {}; {} 'mlbench {} {}'.\n", join(jobs, ", "),
             held ? "release with" : "follow with", held ? "resume" : "wait",
             shell_quote(runs.size() > 1 ? first.plan.group : first.directory.id()));
  if (options.json) print_status(options, runs);
  return 0;
}

}  // namespace mlbench::cli
