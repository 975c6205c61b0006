#include "harness/mlperf/result_set.h"

#include <gtest/gtest.h>

namespace mlbench::mlperf {
namespace {

/// A negative time stands for a run that was aborted.
ResultSet set_of(const std::vector<double>& minutes) {
  ResultSet set{.rule = ScoringRule{.runs = 5}};
  for (const double time : minutes) {
    const char* status = time > 0 ? "success" : "aborted";
    set.runs.push_back(
        {.log = {.start_ms = 0, .stop_ms = std::abs(time) * 60'000, .status = status}});
  }
  return set;
}

TEST(ResultSet, TheScoreDropsTheFastestAndTheSlowest) {
  EXPECT_EQ(set_of({3, 1, 2, 100, 4}).score_minutes(), 3);
}

TEST(ResultSet, AFailedRunIsTheSlowestAndTwoLeaveNoScore) {
  EXPECT_EQ(set_of({3, -1, 2, 8, 4}).score_minutes(), 5);
  EXPECT_EQ(set_of({3, -1, -2, 8, 4}).score_minutes(), std::nullopt);
}

TEST(ResultSet, TooFewRunsHaveAMeanButNoScore) {
  EXPECT_EQ(set_of({1, 2, 6}).score_minutes(), std::nullopt);
  EXPECT_EQ(set_of({1, 2, 6}).mean_minutes(), 3);
}

TEST(ResultSet, TheMedianWindowCountsOneWithNoScoreAsTheSlowest) {
  EXPECT_EQ(set_of({1, 2, 3, 4, 5, 6, 7}).median_window().score_minutes(), 4);
  EXPECT_EQ(set_of({1, 2, 3, 4, 5, 6}).median_window().score_minutes(), 4);
  EXPECT_EQ(set_of({-1, -1, 3, 4, 5, 6, 7}).median_window().score_minutes(), 5);
  EXPECT_EQ(set_of({3, -1, -1, 4, 5, 6, 7}).median_window().score_minutes(), std::nullopt);
}

TEST(ResultSet, EnergyIsThatOfTheRunsThatTheScoreKeeps) {
  ResultSet set = set_of({3, 1, 2, 100, 4});
  set.scaling_factor = 1.5;
  set.runs[0].watts = set.runs[2].watts = 10;
  EXPECT_EQ(set.energy_joules(), std::nullopt);
  set.runs[4].watts = 10;
  EXPECT_EQ(set.energy_joules(), 3 * 60 * 10 * 1.5);
}

}  // namespace
}  // namespace mlbench::mlperf
