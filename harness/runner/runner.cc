#include "harness/runner/runner.h"

#include <algorithm>

#include "harness/runner/batch_script.h"
#include "harness/runner/monitor_step.h"
#include "harness/runner/node_steps.h"
#include "harness/runner/survey.h"
#include "harness/runner/trials.h"
#include "support/error.h"
#include "support/process_tree.h"
#include "support/stop_signal.h"

namespace mlbench {
namespace {

/// Slurm keeps a job's dependencies; a local job has to wait by itself.
void await_turn(const JobContext& context) {
  if (context.plan().settings.text("launcher") != "local") return;
  const auto& after = context.earlier().jobs.at(context.job()).submission.after;
  const auto at_work = [](const JobReport& report) { return report.phase == JobPhase::kRunning; };
  while (std::ranges::any_of(make_launcher("local")->poll(after), at_work)) {
    if (!sleep_unless_stopped(Seconds(0.1))) return;
  }
}

/// Returns whether every trial has its result.
bool work(JobContext& context) {
  if (context.asked_to_stop()) return false;
  const auto final_hook = arm_final_hook(context);
  run_hook(context, "before_job", 0);
  stage_data(context);
  if (context.earlier().missing_trials().empty()) return true;
  const checks::Admission admission = survey_nodes(context);
  if (context.asked_to_stop()) return false;
  if (!context.plan().is_split() && !admission.left_out.empty()) {
    skip_trials(context, admission.left_out.front().reason);
    return true;
  }
  const auto monitors = start_monitors(context);
  const bool has_script = !context.plan().settings.text("batch_script").empty();
  return has_script ? run_batch_script(context) : run_trials(context, admission);
}

}  // namespace

int run_job(const RunDirectory& run, int job, const std::string& failed_setup) {
  catch_stop_signals();
  adopt_orphans();
  JobContext context(run, job);
  if (context.superseded()) throw Error("a later job has taken {} over", run.id());
  await_turn(context);

  Verdict verdict{state::kInterrupted, "the job was told to stop"};
  try {
    context.begin();
    if (!failed_setup.empty()) throw Error("the setup line failed: {}", failed_setup);
    if (work(context)) verdict = {state::kFinished};
  } catch (const std::exception& error) {
    if (!context.asked_to_stop()) verdict.reason = error.what();
  }
  kill_descendants();
  context.finish(verdict);
  return RunState::read(run).verdict().is_good() ? 0 : 1;
}

}  // namespace mlbench
