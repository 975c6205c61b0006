#include "workloads/embedding_store/dram_guard.h"

#include "support/testing.h"

namespace mlbench::store {
namespace {

TEST(DramGuard, CountsAllOfAJobButNotItsPageCache) {
  const ScratchFolder root;
  root.write("proc/self/cgroup", "0::/job/task\n");
  root.write("sys/fs/cgroup/job/task/memory.max", "max\n");
  root.write("sys/fs/cgroup/job/task/memory.stat", "anon 100\nshmem 0\n");
  EXPECT_EQ(room_in_control_groups(root.path()), std::nullopt);
  root.write("sys/fs/cgroup/job/memory.max", "1000\n");
  root.write("sys/fs/cgroup/job/memory.stat", "anon 600\nfile 390\nshmem 50\nanon_thp 400\n");
  EXPECT_EQ(room_in_control_groups(root.path()), 350);
  root.write("sys/fs/cgroup/job/task/memory.max", "300\n");
  EXPECT_EQ(room_in_control_groups(root.path()), 200);
}

TEST(DramGuard, ReadsTheOlderControlGroups) {
  const ScratchFolder root;
  root.write("proc/self/cgroup", "4:memory:/job\n3:cpuset:/other\n0::/\n");
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
  root.write("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "1000\n");
  root.write("sys/fs/cgroup/memory/job/memory.stat",
             "rss 1\nshmem 2\ntotal_cache 390\ntotal_rss 600\ntotal_shmem 50\n");
  EXPECT_EQ(room_in_control_groups(root.path()), 350);
}

}  // namespace
}  // namespace mlbench::store
