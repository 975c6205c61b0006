#include "launchers/hostlist.h"

#include "support/testing.h"

namespace mlbench {
namespace {

TEST(Hostlist, ExpandsAsSlurmDoes) {
  EXPECT_THAT(expand_hostlist("gpu[08-10,3],login,r[1-2]n[1-2]-ib"),
              testing::ElementsAre("gpu08", "gpu09", "gpu10", "gpu3", "login", "r1n1-ib", "r1n2-ib",
                                   "r2n1-ib", "r2n2-ib"));
  for (const char* bad : {"n[1", "n[2-1]", "n[a]", "n[1-99999999999]"}) {
    EXPECT_THROW(expand_hostlist(bad), InputError) << bad;
  }
}

TEST(Hostlist, CompressesToTheSameNames) {
  const Strings names = {"n10", "n9", "n08", "n09", "n", "a-b", "n3", "n011", "g099", "g100", "7"};
  EXPECT_EQ(in_host_order(expand_hostlist(compress_hostlist(names))), in_host_order(names));
  EXPECT_EQ(compress_hostlist({"n10", "n9", "n2", "n9", "x1"}), "n[2,9-10],x1");
}

}  // namespace
}  // namespace mlbench
