#include "telemetry/summary.h"

#include "support/testing.h"
#include "telemetry/sample_file.h"

namespace mlbench::telemetry {
namespace {

class Samples : public testing::Test {
 protected:
  /// The node's clock is 5 s ahead; the samples' times are given on the shared clock.
  void record(const std::vector<Sample>& samples) const {
    const SampleWriter writer(
        file_, {.node = "n1",
                .clock_offset_ms = 5000,
                .series = {{"energy", "0", "", true}, {"power", "0"}, {"silent", "0"}}});
    for (const Sample& sample : samples) {
      writer.append({sample.time_ms + 5000, {sample.readings[0], sample.readings[1], {}}});
    }
  }

  std::vector<SeriesSummary> within(Window window) const {
    return summarize_samples(file_, {window}).windows.front();
  }

  ScratchFolder folder_;
  Path file_ = folder_.path() / "n1.csv";
};

TEST_F(Samples, AreSummarisedWithinAWindowOfTheSharedClock) {
  record({{0, {0, 50}}, {1000, {100, 100}}, {2000, {300, 200}}, {3000, {700, 400}}});
  const auto summaries = within({500, 2250});
  ASSERT_EQ(summaries.size(), 2);
  EXPECT_EQ(summaries[0].increase, 50 + 200 + 100);
  EXPECT_EQ(summaries[1].minimum, 100);
  EXPECT_EQ(summaries[1].mean, 150);
  EXPECT_EQ(summaries[1].maximum, 200);
}

TEST_F(Samples, ACounterThatFellOrStoppedGivesNoIncrease) {
  record({{0, {500, {}}}, {1000, {10, {}}}, {2000, {20, {}}}});
  EXPECT_TRUE(within({0, 2000}).empty());
  EXPECT_TRUE(within({1000, 2500}).empty());
  EXPECT_EQ(within({1000, 2000}).at(0).increase, 10);
}

TEST_F(Samples, ALineCutOffByADyingNodeIsNoSample) {
  record({{0, {{}, 100}}});
  File::open_to_append(file_).write("6000,,1,");
  EXPECT_EQ(within({0, 9000}).at(0).samples, 1);
  record({{2000, {{}, 300}}});
  EXPECT_EQ(within({0, 9000}).at(0).mean, 200);
}

}  // namespace
}  // namespace mlbench::telemetry
