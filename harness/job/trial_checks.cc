#include "harness/job/trial_checks.h"

#include "harness/checks/evaluate.h"
#include "harness/checks/findings_file.h"
#include "support/error.h"

namespace mlbench {

using checks::Outcome;

Verdict check_steps(const Plan& plan, const RunDirectory& run, const Attempt& attempt,
                    const std::vector<checks::Step>& steps) {
  const checks::Findings findings = checks::evaluate(steps, checks::rules_of(plan.settings));
  try {
    // The attempt's own record has all that there is to say of a plain trial.
    if (findings.checks.size() > 1 || plan.is_split()) {
      checks::write_findings(run.checks_file(attempt), findings);
    }
  } catch (const Error& error) {
    warn(error.what());  // The verdict can still be recorded, in the job's reserve.
  }
  const auto [outcome, reason] = checks::conclude(findings.checks);
  if (outcome == Outcome::kPassed) return {state::kSucceeded};
  return {outcome == Outcome::kFailed ? state::kFailed : state::kSkipped, reason};
}

Verdict check_trial(const Plan& plan, const RunDirectory& run, const Attempt& attempt,
                    const Verdict& so_far) {
  if (so_far.state == state::kInterrupted) return so_far;
  const Path log = run.log_of(attempt);
  const Outcome outcome = so_far.state == state::kSucceeded ? Outcome::kPassed : Outcome::kFailed;
  const Verdict verdict =
      check_steps(plan, run, attempt, {{{}, outcome, so_far.reason, log, log.filename()}});
  return verdict.state == so_far.state ? so_far : verdict;
}

}  // namespace mlbench
