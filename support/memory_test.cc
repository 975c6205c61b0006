#include "support/memory.h"

#include "support/testing.h"

namespace mlbench {
namespace {

class UsableMemory : public testing::Test {
 protected:
  UsableMemory() { root_.write("proc/meminfo", "MemTotal: 100 kB\nMemAvailable: 50 kB\n"); }

  ScratchFolder root_;
};

TEST_F(UsableMemory, IsWhatOtherProcessesLeaveOfAJobsLimit) {
  root_.write("proc/self/cgroup", "0::/job/step\n");
  root_.write("sys/fs/cgroup/job/step/memory.max", "max\n");
  EXPECT_EQ(usable_memory_bytes(root_.path()), 51'200);
  root_.write("sys/fs/cgroup/job/memory.max", "10000\n");
  root_.write("sys/fs/cgroup/job/memory.current", "9000\n");
  root_.write("sys/fs/cgroup/job/memory.stat", "anon 6000\nactive_file 1000\ninactive_file 2000\n");
  EXPECT_EQ(usable_memory_bytes(root_.path()), 4000);
}

TEST_F(UsableMemory, HeedsTheFirstVersionOfControlGroups) {
  root_.write("proc/self/cgroup", "4:memory:/job\n");
  root_.write("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "10000\n");
  root_.write("sys/fs/cgroup/memory/job/memory.usage_in_bytes", "9000\n");
  root_.write("sys/fs/cgroup/memory/job/memory.stat", "inactive_file 7\ntotal_inactive_file 500\n");
  EXPECT_EQ(usable_memory_bytes(root_.path()), 1500);
}

}  // namespace
}  // namespace mlbench
