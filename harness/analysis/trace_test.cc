#include "harness/analysis/trace.h"

#include <algorithm>
#include <cmath>

#include "support/testing.h"

namespace mlbench::analysis {
namespace {

constexpr int kHour = 3600;

Trace hour_with(int spike_at, int dip_at) {
  Trace trace(kHour, 600, 5);
  for (int second = 0; second < kHour; ++second) {
    trace.add(second, second == spike_at ? 990 : second == dip_at ? 70 : 600 + second % 7);
  }
  return trace;
}

int gaps_in(const Curve& curve) {
  return std::ranges::count_if(curve, [](const Point& point) { return std::isnan(point.y); });
}

TEST(Trace, KeepsASpikeAndADipOfOneSampleWhereverTheyFall) {
  for (const size_t slices : {1, 7, 100, 600}) {
    for (int second = 0; second + 1 < kHour; second += 61) {
      const Curve curve = hour_with(second, second + 1).curve(slices);
      ASSERT_LE(curve.size(), 2 * slices);
      const auto spike = std::ranges::max_element(curve, {}, &Point::y);
      const auto dip = std::ranges::min_element(curve, {}, &Point::y);
      EXPECT_EQ(spike->y, 990);
      EXPECT_EQ(dip->y, 70);
      EXPECT_NEAR(spike->x, second, 3.01);
      EXPECT_LT(spike, dip);
    }
  }
}

TEST(Trace, ASilentSensorLeavesAGapAndNoZero) {
  Trace trace(100, 600, 5);
  for (int second = 0; second < 100; ++second) {
    if (second < 40 || second > 60) trace.add(second, 300);
  }
  for (const Curve& curve : {trace.curve(600), trace.curve(20), Trace::envelope({&trace}).low}) {
    for (const Point& point : curve) EXPECT_TRUE(std::isnan(point.y) || point.y == 300);
    EXPECT_EQ(gaps_in({curve.begin(), curve.end() - 1}), 1);
  }
}

TEST(Trace, TheEnvelopeOfManyShowsTheSpikeOfOne) {
  const Trace quiet = hour_with(-1, -1);
  const Trace odd = hour_with(1000, 2000);
  std::vector<const Trace*> traces(99, &quiet);
  traces.push_back(&odd);
  const Envelope envelope = Trace::envelope(traces);
  EXPECT_EQ(std::ranges::max(envelope.high, {}, &Point::y).y, 990);
  EXPECT_EQ(std::ranges::min(envelope.low, {}, &Point::y).y, 70);
  EXPECT_LT(std::ranges::max(envelope.middle, {}, &Point::y).y, 607);
}

TEST(Thin, KeepsASpike) {
  Curve curve;
  for (int i = 0; i < 10'000; ++i) curve.push_back({1.0 * i, i == 4321 ? 50.0 : 1.0});
  const Curve thinned = thin(curve, 100);
  EXPECT_LE(thinned.size(), 200);
  EXPECT_EQ(std::ranges::max(thinned, {}, &Point::y).x, 4321);
}

}  // namespace
}  // namespace mlbench::analysis
