#include "mllog/timeline.h"

#include <cmath>

#include "mllog/writer.h"
#include "support/testing.h"

namespace mlbench::mllog {
namespace {

std::string at(double seconds, const char* key, Object metadata = {}, Value value = {}) {
  return format_line(EventType::kPoint,
                     {seconds * 1000, key, std::move(value), std::move(metadata)});
}

std::string evaluation(double begin, double end, const Object& position) {
  return at(begin, "eval_start") + at(end, "eval_accuracy", position, 0.5) + at(end, "eval_stop");
}

Timeline timeline_of(const std::string& log) {
  return read_timeline(ScratchFolder().write("log", log));
}

std::vector<double> values_of(const std::vector<Moment>& curve) {
  std::vector<double> values;
  for (const Moment& moment : curve) values.push_back(moment.value);
  return values;
}

using testing::ElementsAre;

TEST(Timeline, ThroughputLeavesEvaluationOut) {
  const Timeline timeline =
      timeline_of(at(0, "train_samples", {}, 1000) + at(0, "run_start") +
                  evaluation(10, 12, {{"epoch_num", 0.25}}) +
                  evaluation(32, 34, {{"epoch_num", 0.5}}) + at(34, "run_stop"));
  EXPECT_EQ(timeline.progress_unit, "samples");
  EXPECT_THAT(values_of(timeline.progress), ElementsAre(250, 500));
  EXPECT_THAT(values_of(timeline.throughput()), ElementsAre(25, 12.5));
  EXPECT_EQ(timeline.training_seconds(*timeline.run), 30);
}

TEST(Timeline, AnEvaluationThatEveryRankLogsCountsOnce) {
  const Timeline timeline = timeline_of(
      at(0, "run_start") + at(7, "eval_stop") + at(5, "eval_start") + at(6, "eval_start") +
      at(8, "eval_stop") + at(10, "run_stop") + at(11, "eval_start") + at(15, "eval_stop"));
  EXPECT_EQ(timeline.training_seconds(*timeline.run), 8);
}

TEST(Timeline, AGapBetweenBlocksIsAnEvaluationIfItGivesAQuality) {
  const Timeline timeline = timeline_of(
      at(0, "run_start") + at(0, "block_start") + at(2, "block_stop") + at(3, "block_start") +
      at(6, "block_stop") + at(9, "eval_accuracy", {}, 0.5) + at(10, "run_stop"));
  EXPECT_EQ(timeline.training_seconds(*timeline.run), 6);
}

TEST(Timeline, SamplesOfAnEvaluationAreNoProgress) {
  const Timeline timeline =
      timeline_of(at(0, "run_start") + at(1, "tracked_stats", {{"samples_count", 5}}) +
                  at(2, "eval_start") + at(3, "tracked_stats", {{"samples_count", 999}}) +
                  at(4, "eval_accuracy", {{"samples_count", 10}}, 0.5) + at(4, "eval_stop"));
  EXPECT_THAT(values_of(timeline.progress), ElementsAre(5, 10));
}

TEST(Timeline, EpochsMayCountFromOneOrStandStill) {
  const std::string start = at(0, "run_start") + at(0, "epoch_start", {{"epoch_num", 1}});
  const Timeline shifted = timeline_of(start + evaluation(1, 2, {{"epoch_num", 1.25}}));
  EXPECT_THAT(values_of(shifted.progress), ElementsAre(0.25));
  EXPECT_EQ(shifted.progress_unit, "epochs");
  const Object first = {{"epoch_num", 1}};
  EXPECT_TRUE(timeline_of(start + evaluation(1, 2, first) + evaluation(3, 4, first) +
                          evaluation(5, 6, first))
                  .progress.empty());
}

TEST(Timeline, DamageAndNaNLeaveTheRest) {
  const Timeline timeline =
      timeline_of(at(0, "run_start") + ":::MLLOG {\"key\n" + at(1, "eval_accuracy", {}, NAN) +
                  at(2, "eval_accuracy", {}, 0.75) + at(3, "mlbench_rank", {}, "no object"));
  EXPECT_THAT(values_of(timeline.quality), ElementsAre(0.75));
  EXPECT_TRUE(timeline.ranks.empty());
  EXPECT_EQ(timeline.run->end_ms, 3000);
}

}  // namespace
}  // namespace mlbench::mllog
