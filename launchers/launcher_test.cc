#include "launchers/launcher.h"

#include <unistd.h>

#include "launchers/slurm.h"
#include "support/process_tree.h"
#include "support/testing.h"

namespace mlbench {
namespace {

TEST(Launcher, ScrubsAnEnclosingJobButKeepsTheWayToSlurm) {
  const Environment kept = {{"PATH", "/bin"}, {"SLURM_CONF", "/etc/slurm.conf"}};
  Environment inherited = {
      {"SLURM_CPU_BIND", "mask"}, {"SLURMD_NODENAME", "n1"}, {"PMIX_RANK", "0"}};
  inherited.insert(kept.begin(), kept.end());
  EXPECT_EQ(without_job_variables(inherited), kept);
}

TEST(LocalLauncher, DoesNotMistakeAReusedProcessIdForItsJob) {
  const JobHandle job{host_name(), std::to_string(getpid()), *process_start_ticks(getpid())};
  const auto reports = make_launcher("local")->poll(
      {job, {job.cluster, job.id, job.stamp - 1}, {"another-host", job.id, job.stamp}});
  EXPECT_EQ(reports[0].phase, JobPhase::kRunning);
  EXPECT_EQ(reports[1].phase, JobPhase::kForgotten);
  EXPECT_EQ(reports[2].phase, JobPhase::kUnknown);
}

TEST(SlurmLauncher, PlacesRanksEvenlyAndStartsThemThroughPmix) {
  const LaunchSettings settings{.nodes = 2, .ranks_per_node = 4, .cpus_per_rank = 3};
  EXPECT_EQ(shell_join(make_launcher("slurm")->step_command(settings, Spread::kEveryRank, {"a"})),
            "srun --overlap --mpi=pmix --nodes=2 --ntasks=8 --ntasks-per-node=4 --export=ALL "
            "--kill-on-bad-exit=1 --cpus-per-task=3 a");
}

TEST(SlurmLauncher, EndsPollingOnEveryFinalState) {
  for (const char* state : {"OUT_OF_MEMORY", "NODE_FAIL", "TIMEOUT", "BOOT_FAIL", "DEADLINE"}) {
    EXPECT_EQ(phase_of_slurm_state(state), JobPhase::kEnded) << state;
  }
  EXPECT_EQ(phase_of_slurm_state("COMPLETING"), JobPhase::kRunning);
  EXPECT_EQ(phase_of_slurm_state("REQUEUED"), JobPhase::kQueued);
}

}  // namespace
}  // namespace mlbench
