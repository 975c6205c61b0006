#include "harness/job/run_checks.h"

#include <fmt/core.h>

#include <algorithm>

#include "harness/checks/findings_file.h"

namespace mlbench {
namespace {

using checks::Check;
using checks::Outcome;

Check check_of(const char* kind, const Verdict& verdict) {
  Check check{.kind = kind, .outcome = Outcome::kFailed, .detail = verdict.reason};
  if (verdict.state == state::kSucceeded) {
    check.outcome = Outcome::kPassed;
  } else if (verdict.state == state::kSkipped) {
    check.outcome = Outcome::kSkipped;
  } else if (verdict.state != state::kFailed) {
    if (verdict.state == state::kPending || verdict.state == state::kRunning) {
      check.outcome = Outcome::kSkipped;
    }
    check.detail = verdict.state + (verdict.reason.empty() ? "" : ": " + verdict.reason);
  }
  return check;
}

std::string title_of(const Plan& plan) {
  Strings words = {plan.benchmark};
  if (const std::string preset = plan.settings.text("preset"); !preset.empty()) {
    words.push_back('(' + preset + ')');
  }
  append(words, plan.swept);
  return join(words, " ");
}

std::string values_of(const std::vector<checks::Fact>& facts, std::string_view name) {
  Strings values;
  for (const checks::Fact& fact : facts) {
    if (fact.name == name && !contains(values, fact.value)) values.push_back(fact.value);
  }
  return join(values, ",");
}

void add_trial(const RunState& run, const Attempt& attempt, RunChecks& all) {
  checks::Findings one = checks::read_findings(run.directory.checks_file(attempt));
  all.has_checks |= !one.checks.empty();
  if (one.checks.empty()) {
    one.checks.push_back(check_of("run", run.verdict_on(attempt)));
    one.checks[0].source = run.directory.log_of(attempt).lexically_relative(run.directory.path());
  }
  checks::Findings& findings = all.findings;
  for (Check& check : one.checks) {
    if (run.plan.trials() > 1) check.trial = attempt.trial;
    findings.checks.push_back(std::move(check));
  }
  findings.metrics.insert(findings.metrics.end(), one.metrics.begin(), one.metrics.end());
  findings.facts.insert(findings.facts.end(), one.facts.begin(), one.facts.end());
}

}  // namespace

RunChecks checks_of(const RunState& run) {
  const std::vector<checks::Fact> processors = processors_of(run);
  RunChecks all{.id = run.directory.id(),
                .title = title_of(run.plan),
                .system = run.plan.system,
                .verdict = run.verdict(),
                .cpu = values_of(processors, "cpu"),
                .accelerator = values_of(processors, "accelerator")};
  for (const Job& job : run.jobs) {
    if (!job.status || !job.status->finished_ms) continue;
    all.seconds =
        all.seconds.value_or(0) + (*job.status->finished_ms - job.status->started_ms) / 1e3;
  }

  std::vector<Check>& checks = all.findings.checks;
  checks = checks::read_findings(run.directory.survey_file(run.newest_job().index)).checks;
  all.has_checks = all.verdict.state == state::kSkipped ||
                   std::any_of(checks.begin(), checks.end(), std::mem_fn(&Check::failed));
  for (const Attempt& attempt : run.attempts) {
    if (&attempt == run.newest_attempt(attempt.trial)) add_trial(run, attempt, all);
  }
  if (!run.missing_trials().empty() || run.newest_job().end || run.attempts.empty()) {
    checks.push_back(check_of("job", all.verdict));
  }
  return all;
}

std::vector<checks::Fact> processors_of(const RunState& run) {
  std::vector<checks::Fact> facts;
  for (const Job& job : run.jobs) {
    const checks::Findings survey = checks::read_findings(run.directory.survey_file(job.index));
    facts.insert(facts.end(), survey.facts.begin(), survey.facts.end());
  }
  return facts;
}

}  // namespace mlbench
