#include "harness/metrics/workload_log.h"

#include "support/testing.h"

namespace mlbench::metrics {
namespace {

using testing::ElementsAre;
using testing::Pair;

std::string record(const char* key, const std::string& value) {
  return fmt::format(R"(:::MLLOG {{"time_ms": 1, "key": "{}", "value": {}}})", key, value) + '\n';
}

TEST(GrowingLog, WaitsForItsFileAndForTheEndOfALine) {
  const ScratchFolder folder;
  GrowingLog log(folder.path() / "log");
  EXPECT_EQ(log.figures().quality, std::nullopt);
  const File file = File::open_to_append(log.path());
  const std::string line = record("eval_accuracy", "0.75");
  file.write(":::MLLOG {broken\n0: " + record("tracked_stats", R"({"loss": 2, "note": "x"})"));
  file.write(line.substr(0, 30));
  EXPECT_THAT(log.figures().stats, ElementsAre(Pair("loss", 2)));
  EXPECT_EQ(log.figures().quality, std::nullopt);
  file.write(line.substr(30));
  EXPECT_EQ(log.figures().quality, 0.75);
}

TEST(GrowingLog, ForgetsAFileThatWasReplaced) {
  const ScratchFolder folder;
  GrowingLog log(folder.write("log", record("eval_accuracy", "0.5")));
  EXPECT_EQ(log.figures().quality, 0.5);
  folder.write("log", record("train_loss", "3") + record("train_loss", "4"));
  EXPECT_EQ(log.figures().quality, std::nullopt);
  EXPECT_THAT(log.figures().stats, ElementsAre(Pair("train_loss", 4)));
}

TEST(GrowingLog, KeepsABoundedNumberOfNames) {
  std::string text;
  for (int step = 0; step < 500; ++step) {
    text += record("tracked_stats", fmt::format(R"({{"loss": {0}, "at_{0}": 1}})", step));
  }
  const ScratchFolder folder;
  GrowingLog log(folder.write("log", text));
  EXPECT_EQ(log.figures().stats.size(), 100);
  EXPECT_EQ(log.figures().stats.at("loss"), 499);
}

}  // namespace
}  // namespace mlbench::metrics
