#include "workloads/embedding_store/admission.h"

#include <atomic>

#include "workloads/embedding_store/testing.h"

namespace mlbench::store {
namespace {

using testing::IsEmpty;
using testing::UnorderedElementsAre;

TEST(Admission, TakesEveryOccurrenceOfAKeyInTheBatchThatReachesTheCount) {
  for (const auto& filter : {make_counter_filter(3), make_bloom_filter(3, 1000, 1e-6)}) {
    EXPECT_THAT(filter->admit(std::vector<Key>{7, 8, 8}), IsEmpty());
    EXPECT_THAT(filter->admit(std::vector<Key>{7, 9, 8, 7}), UnorderedElementsAre(0, 2, 3));
  }
}

TEST(Admission, ABloomFilterIsNeverLateAndSeldomEarly) {
  const auto filter = make_bloom_filter(2, 10000, 0.01);
  EXPECT_THAT(filter->bytes(), testing::AllOf(testing::Gt(90000), testing::Lt(100000)));
  const std::vector<Key> keys = key_range(0, 10000);
  EXPECT_LT(filter->admit(keys).size(), 120U);
  EXPECT_EQ(filter->admit(keys).size(), keys.size());
}

TEST(Admission, LosesNoCountBetweenThreads) {
  for (const auto& filter : {make_counter_filter(101), make_bloom_filter(101, 1000, 1e-6)}) {
    const std::vector<Key> keys = key_range(0, 50);
    std::atomic<size_t> early = 0;
    on_threads(4, [&](int) {
      for (int i = 0; i < 25; ++i) early += filter->admit(keys).size();
    });
    EXPECT_EQ(early, 0U);
    EXPECT_EQ(filter->admit(keys).size(), keys.size());
  }
}

}  // namespace
}  // namespace mlbench::store
