#include "support/process.h"

#include <sys/prctl.h>

#include <csignal>

#include "support/process_tree.h"
#include "support/testing.h"

namespace mlbench {
namespace {

using testing::HasSubstr;

TEST(Process, CapturesBothStreamsAndTheStatus) {
  const std::string input(1 << 20, 'x');
  const Captured result =
      capture({.argv = {"sh", "-c", "cat; echo oops >&2; exit 3"}}, Seconds(10), input);
  EXPECT_EQ(result.output, input);
  EXPECT_EQ(result.errors, "oops\n");
  EXPECT_EQ(result.status.describe(), "exit status 3");
}

TEST(Process, NamesWhatCannotBeStarted) {
  EXPECT_THAT(input_error_of([] { return Process({.argv = {"no-such-program"}}).id(); }),
              HasSubstr("'no-such-program': no such executable"));
  EXPECT_THAT(input_error_of([] { return Process({.argv = {"true"}, .folder = "/nowhere"}).id(); }),
              HasSubstr("No such file or directory"));
}

TEST(Process, TerminateKillsWhatIgnoresTheRequest) {
  const Pipe ready;
  Process stubborn(
      {.argv = {"sh", "-c", "trap '' TERM; echo; exec sleep 100"}, .output = &ready.write_end});
  char line_feed = 0;
  ASSERT_EQ(read(ready.read_end.descriptor(), &line_feed, 1), 1);
  EXPECT_EQ(stubborn.terminate(Seconds(0.05)).signal, SIGKILL);
}

TEST(ProcessTree, KillsDaemonsButNotTheSpared) {
  int adopts = 0;
  if (prctl(PR_GET_CHILD_SUBREAPER, &adopts) != 0) GTEST_SKIP() << "qemu adopts no orphans";
  adopt_orphans();
  const Process spared({.argv = {"sleep", "100"}});
  const Captured started =
      capture({.argv = {"sh", "-c", "setsid sleep 100 & echo $!"}}, Seconds(9));
  const auto daemon = static_cast<pid_t>(std::stoi(started.output));
  ASSERT_TRUE(process_start_ticks(daemon));
  kill_descendants({spared.id()});
  EXPECT_FALSE(process_start_ticks(daemon));
  EXPECT_TRUE(process_start_ticks(spared.id()));
}

}  // namespace
}  // namespace mlbench
