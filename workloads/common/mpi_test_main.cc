// The main of tests that run on several ranks. Every rank runs every test, so tests use EXPECT
// rather than ASSERT wherever a collective follows.

#include <gtest/gtest.h>

#include "workloads/common/ranks.h"

int main(int argc, char** argv) {
  return mlbench::run_ranks(argv[0], [&](const mlbench::Ranks& ranks) {
    if (!ranks.is_first()) GTEST_FLAG_SET(brief, true);
    GTEST_FLAG_SET(catch_exceptions, false);  // One that escapes must end all ranks.
    testing::InitGoogleTest(&argc, argv);
    return RUN_ALL_TESTS();
  });
}
