// Times the store as the tier behind a GPU's cache: threads take random rows of 1 KiB out, and put
// back a quarter more than they took, so that it grows all the while.

#include <algorithm>
#include <numeric>
#include <random>

#include "tools/peers/store_bench.h"
#include "workloads/common/option_checks.h"
#include "workloads/embedding_store/row_store.h"

namespace mlbench::store {
namespace {

constexpr size_t kFloats = 256;
constexpr size_t kTaken = 2500;
constexpr size_t kPut = kTaken * 5 / 4;

struct Times {
  std::vector<double> takes;
  std::vector<double> puts;
};

void churn(RowStore& store, uint64_t first_number, uint64_t rows, Times& times) {
  std::mt19937_64 random(first_number);
  Batch taken(kTaken * kFloats, 0);
  Batch put(kPut * kFloats, 1);
  std::vector<Key> keys(kPut);
  std::vector<uint8_t> found(kTaken);
  for (uint64_t held = 0; held < rows; held += kPut - kTaken) {
    for (size_t i = 0; i < kPut; ++i)
      keys[i] = key_number(first_number + (i < kTaken ? random() % (held + 1) : held + i - kTaken));
    const Stopwatch watch;
    store.take(Keys(keys).first(kTaken), taken.rows(), found);
    times.takes.push_back(watch.seconds());
    store.put(keys, put.rows());
    times.puts.push_back(watch.seconds() - times.takes.back());
  }
}

int run(const StoreSettings& settings, int64_t rows, int threads) {
  RowStore store(settings, kFloats);
  std::vector<Times> times(threads);
  const double seconds = time_threads(threads, [&](int thread) {
    churn(store, uint64_t{1} * thread << 40, rows / threads, times[thread]);
  });
  std::vector<double> takes;
  std::vector<double> puts;
  for (const Times& each : times) {
    takes.insert(takes.end(), each.takes.begin(), each.takes.end());
    puts.insert(puts.end(), each.puts.begin(), each.puts.end());
  }
  std::sort(takes.begin(), takes.end());
  std::sort(puts.begin(), puts.end());
  fmt::print(R"({{"rows_per_second": {}, "growth_bytes_per_second": {}, "take_ms": {}, )"
             R"("put_ms": {}, "longest_ms": {}}})"
             "\n",
             takes.size() * (kTaken + kPut) / seconds, store.usage().payload_bytes / seconds,
             1e3 * takes[takes.size() / 2], 1e3 * puts[puts.size() / 2],
             1e3 * std::max(takes.back(), puts.back()));
  return 0;
}

}  // namespace
}  // namespace mlbench::store

int main(int argc, char** argv) {
  using namespace mlbench;
  return report_errors("store-tier-bench", [&] {
    store::StoreSettings settings;
    int64_t rows = 4'000'000;
    int threads = 2;
    CommandLine line("store-tier-bench",
                     "Times takes and puts in a growing store, and prints JSON.");
    line.add_option("--rows N", rows, "Stop at this many");
    line.add_option("--threads N", threads, "That call at once");
    store::add_options(line, settings);
    line.set_action([&] {
      expect_range("--threads", threads, 1, static_cast<double>(rows));
      return store::run(settings, rows, threads);
    });
    return line.run({argv + 1, argv + argc});
  });
}
