#include "harness/job/collect.h"

#include <set>

#include "harness/checks/findings_file.h"
#include "harness/checks/metric.h"
#include "harness/job/collect_telemetry.h"
#include "harness/job/run_checks.h"
#include "mllog/summary.h"
#include "support/error.h"
#include "support/statistics.h"

namespace mlbench {
namespace {

RunRow describe_run(const RunState& run) {
  const Plan& plan = run.plan;
  const LaunchSettings launch = plan.launch_settings();
  const Verdict verdict = run.verdict();
  return {.id = run.directory.id(),
          .group = plan.group,
          .benchmark = plan.benchmark,
          .system = plan.system,
          .preset = plan.settings.text("preset"),
          .user = plan.user,
          .launcher = launch.launcher,
          .nodes = launch.nodes,
          .ranks = launch.ranks(),
          .gpus = launch.nodes * launch.gpus_per_node,
          .state = verdict.state,
          .reason = verdict.reason,
          .submitted_ms = plan.submitted_ms,
          .trials_planned = plan.trials(),
          .trials_succeeded = run.trials_succeeded(),
          .tags = plan.tags,
          .stamp = run.over() ? std::optional(run.stamp) : std::nullopt,
          .position = plan.position,
          .swept = join(plan.swept, " ")};
}

JobRow describe_job(const Job& job) {
  const JobHandle handle = job.submission.handle.value_or(JobHandle());
  JobRow row{job.index, handle.cluster, handle.id, "", job.submission.submitted_ms};
  row.released_ms = job.submission.held ? job.submission.released_ms : row.submitted_ms;
  if (job.status) {
    row.nodes = job.status->nodes;
    row.started_ms = job.status->started_ms;
    row.finished_ms = job.status->finished_ms;
  }
  return row;
}

auto metrics_of(const RunState& run, const Attempt& attempt, const mllog::Summary& log) {
  std::map<std::string, std::optional<double>> metrics(log.stats.begin(), log.stats.end());
  const checks::Findings findings = checks::read_findings(run.directory.checks_file(attempt));
  for (const checks::Metric& metric : checks::group_by_name(findings.metrics)) {
    metrics[metric.name] = metric.median();
  }
  return metrics;
}

AttemptRow describe_attempt(const RunState& run, const Attempt& attempt,
                            const mllog::Summary& log) {
  const Verdict verdict = run.verdict_on(attempt);
  const bool script_chose_seed = !run.plan.settings.text("batch_script").empty();
  return {.trial = attempt.trial,
          .attempt = attempt.number,
          .job = attempt.job,
          .seed = script_chose_seed ? log.seed.value_or(attempt.seed) : attempt.seed,
          .state = verdict.state,
          .reason = verdict.reason,
          .exit_code = attempt.exit_code,
          .nodes = attempt.nodes,
          .log = run.directory.log_of(attempt).lexically_relative(run.directory.path()),
          .started_ms = attempt.started_ms,
          .finished_ms = attempt.finished_ms,
          .minutes = log.converged() ? std::optional(*log.seconds() / 60) : std::nullopt,
          .quality = log.quality,
          .progress = log.progress,
          .metrics = metrics_of(run, attempt, log)};
}

/// Each line is "<node> <rank> <CPUs>", perhaps after a label of srun's.
void add_affinity(const std::string& text, RunRecord& record) {
  for (const std::string_view line : split(text, '\n')) {
    const auto words = split(line, ' ');
    if (words.size() < 3) continue;
    const auto last = words.rbegin();
    record.provenance.push_back(
        {std::string(last[2]), fmt::format("rank_{}_cpus", last[1]), std::string(last[0])});
  }
}

/// Once for the run, unless its nodes differ.
void add_processors(const RunState& run, RunRecord& record) {
  std::vector<checks::Fact> facts = processors_of(run);
  for (checks::Fact& fact : facts) {
    if (fact.name == "cpu") fact.name = "cpu.architecture";  // The monitor's "cpu" is the model.
  }
  std::map<std::string, std::set<std::string>> values;
  for (const checks::Fact& fact : facts) values[fact.name].insert(fact.value);
  for (const auto& [name, all] : values) {
    if (all.size() == 1) record.provenance.push_back({"", name, *all.begin()});
  }
  for (const auto& [name, value, place] : facts) {
    if (values[name].size() > 1) record.provenance.push_back({place.node, name, value});
  }
}

std::optional<double> mean_minutes(const std::vector<AttemptRow>& attempts) {
  Values minutes;
  for (const AttemptRow& attempt : attempts) {
    if (attempt.state == state::kSucceeded && attempt.minutes) minutes.push_back(*attempt.minutes);
  }
  return minutes.empty() ? std::nullopt : std::optional(mean_of(minutes));
}

}  // namespace

RunRecord collect(const RunState& run) {
  RunRecord record{.run = describe_run(run),
                   .plan = read_file(run.directory.plan_file()),
                   .provenance = {{"", "mlbench", run.plan.version}}};
  for (const Job& job : run.jobs) {
    record.jobs.push_back(describe_job(job));
    add_affinity(try_read_file(run.directory.affinity_file(job.index)).value_or(""), record);
  }
  add_processors(run, record);

  std::vector<telemetry::Window> windows;
  for (const Attempt& attempt : run.attempts) {
    const Path file = run.directory.log_of(attempt);
    const mllog::Summary log = fs::exists(file) ? mllog::summarize(file) : mllog::Summary();
    record.attempts.push_back(describe_attempt(run, attempt, log));
    windows.push_back(window_of(attempt, log));
    for (const auto& [name, value] : log.provenance) record.provenance.push_back({"", name, value});
    for (const std::string& caveat : log.caveats) {
      if (!contains(record.run.caveats, caveat)) record.run.caveats.push_back(caveat);
    }
  }
  record.run.mean_minutes = mean_minutes(record.attempts);

  // Samples are by far the most to read, so they are read once, when they have stopped growing.
  if (run.over()) collect_telemetry(run, windows, record);
  return record;
}

}  // namespace mlbench
