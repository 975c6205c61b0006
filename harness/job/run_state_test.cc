#include "harness/job/run_state.h"

#include "support/testing.h"

namespace mlbench {
namespace {

/// A local run of one trial whose process no longer exists.
class VanishedJob : public testing::Test {
 protected:
  VanishedJob() : run_(RunDirectory::create(results_.path(), {.benchmark = "b"})) {
    Plan plan;
    plan.settings.set("launcher", {{"local"}});
    plan.settings.set("trials", {{"1"}});
    run_.write_plan(plan);
    run_.write_submission(0, {.handle = JobHandle{host_name(), "1", -1}});
    run_.write_status(0, {.verdict = {state::kRunning}});
    run_.write_attempt({.verdict = {state::kRunning}});
  }

  RunState consult() const {
    RunState run = RunState::read(run_);
    consult_launchers({&run, 1});
    return run;
  }

  ScratchFolder results_;
  RunDirectory run_;
};

TEST_F(VanishedJob, IsLostAndStaysSoWithoutTheLauncher) {
  const RunState run = consult();
  EXPECT_EQ(run.verdict().state, state::kLost);
  EXPECT_EQ(run.verdict_on(run.attempts[0]).state, state::kInterrupted);
  EXPECT_EQ(RunState::read(run_).verdict().state, state::kLost);
}

TEST_F(VanishedJob, WasCancelledIfThatWasAsked) {
  run_.set_cancel_requested(0, true);
  EXPECT_EQ(consult().verdict().state, state::kCancelled);
}

TEST_F(VanishedJob, ItsOwnLateStatusOverrulesTheLauncher) {
  consult();
  run_.write_attempt({.verdict = {state::kSucceeded}});
  run_.write_status(0, {.verdict = {state::kFinished}});
  EXPECT_EQ(consult().verdict().state, state::kSucceeded);
}

TEST_F(VanishedJob, IsNotJudgedFromAnotherHost) {
  run_.write_submission(0, {.handle = JobHandle{"another-host", "1", -1}});
  EXPECT_EQ(consult().verdict().state, state::kRunning);
}

}  // namespace
}  // namespace mlbench
