#include "support/testing.h"
#include "workloads/inventory/comparison.h"
#include "workloads/inventory/facts.h"

namespace mlbench::inventory {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Strings listed(const telemetry::Facts& raw) {
  Strings lines;
  for (const Fact& fact : make_inventory(raw).facts) lines.push_back(fact.key() + '=' + fact.value);
  return lines;
}

TEST(Inventory, LeavesOutWhatIsUniqueAndCountsGpus) {
  EXPECT_THAT(
      listed({{"host", "a"}, {"gpu10", "H100"}, {"gpu10.uuid", "x"}, {"gpu10.vbios", "96"}}),
      ElementsAre("gpu10.model=H100", "gpu10.vbios=96", "gpus=1"));
}

TEST(Inventory, MemoryHidesMegabytesAndShowsAModule) {
  const auto with_megabytes = [](int64_t megabytes) {
    return listed({{"memory_bytes", std::to_string(megabytes << 20)}});
  };
  EXPECT_EQ(with_megabytes(2'063'900), with_megabytes(2'063'950));
  EXPECT_NE(with_megabytes(2'063'900), with_megabytes(2'063'900 - 16'384));
}

TEST(Comparison, NamesTheFewThatDiffer) {
  const std::map<std::string, std::string> usual = {{"driver", "580"}, {"rate", "400"}};
  EXPECT_THAT(compare({{"a", usual}, {"b", usual}}).differences, IsEmpty());
  EXPECT_THAT(compare({{"a", usual}, {"b", {{"driver", "570"}}}, {"c", usual}}).differences,
              ElementsAre("driver is 570 on b, not 580", "rate is (absent) on b, not 400"));
}

TEST(Comparison, ATieHasNoRightValue) {
  EXPECT_THAT(compare({{"a", {{"cpus", "2"}}}, {"b", {{"cpus", "4"}}}}).differences,
              ElementsAre("cpus is 2 on a", "cpus is 4 on b"));
}

}  // namespace
}  // namespace mlbench::inventory
