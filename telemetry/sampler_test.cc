#include "telemetry/sampler.h"

#include <future>

#include "support/testing.h"
#include "telemetry/sensors.h"

namespace mlbench::telemetry {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

OpenSource opened(std::vector<Sensor> sensors) {
  const std::shared_ptr<Source> source = make_source(std::move(sensors));
  return {source, source->series()};
}

Reading one() { return 1; }

TEST(Sampler, ASlowAnswerGoesToTheSampleThatAskedForItWithoutItsCounters) {
  std::promise<Reading> answer;
  const auto slow = [later = answer.get_future().share()] { return later.get(); };
  Sampler sampler({opened({{{"gauge"}, slow}, {{"counter", "", "", true}, one}})});
  sampler.ask();
  EXPECT_THAT(sampler.take(Seconds(1.5)), IsEmpty());
  sampler.ask();
  answer.set_value(7);
  const std::vector<Sample> samples = sampler.take();
  ASSERT_EQ(samples.size(), 2);
  EXPECT_THAT(samples[0].readings, ElementsAre(7, std::nullopt));
  EXPECT_THAT(samples[1].readings, ElementsAre(std::nullopt, std::nullopt));
  EXPECT_THAT(sampler.sample().readings, ElementsAre(7, 1));
}

TEST(Sampler, ASourceThatThrowsIsAbsent) {
  const auto broken = []() -> Reading { throw Error("no"); };
  Sampler sampler({opened({{{"broken"}, broken}}), opened({{{"sound"}, one}})});
  EXPECT_THAT(sampler.sample().readings, ElementsAre(std::nullopt, 1));
}

}  // namespace
}  // namespace mlbench::telemetry
