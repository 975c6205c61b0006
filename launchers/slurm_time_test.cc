#include "launchers/slurm_time.h"

#include <gtest/gtest.h>

namespace mlbench {
namespace {

TEST(SlurmTime, ReadsEveryForm) {
  EXPECT_EQ(parse_slurm_time("90"), 5400);
  EXPECT_EQ(parse_slurm_time("4:00"), 240);
  EXPECT_EQ(parse_slurm_time("1:02:03"), 3723);
  EXPECT_EQ(parse_slurm_time("1-2"), 93600);
  EXPECT_EQ(parse_slurm_time("1-2:03"), 93780);
  EXPECT_EQ(parse_slurm_time("1-2:03:04"), 93784);
  EXPECT_EQ(parse_slurm_time("UNLIMITED"), 0);
  for (const char* text : {"", "-5", "1:", "1h", "1:2:3:4", "1-2-3", "1.5"}) {
    EXPECT_EQ(parse_slurm_time(text), std::nullopt) << text;
  }
}

}  // namespace
}  // namespace mlbench
