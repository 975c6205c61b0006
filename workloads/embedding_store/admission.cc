#include "workloads/embedding_store/admission.h"

#include <atomic>
#include <cmath>
#include <numbers>

#include "workloads/embedding_store/dram_guard.h"
#include "workloads/embedding_store/key_index.h"
#include "workloads/embedding_store/striped.h"

namespace mlbench::store {
namespace {

class CounterFilter final : public Admission {
 public:
  explicit CounterFilter(uint32_t frequency) : frequency_(frequency) {}

  std::vector<uint32_t> admit(Keys keys) override {
    std::vector<uint32_t> admitted;
    counts_.for_each_group(keys, [&](KeyIndex& counts, Requests requests) {
      counts.for_each_prefetched(requests, [&](const Request& request) {
        const uint32_t count = counts.find(request.key);
        counts.set(request.key, count == KeyIndex::kAbsent ? 1 : std::min(count + 1, frequency_));
      });
      const size_t first = admitted.size();
      for (const Request& request : requests) {
        if (counts.find(request.key) == frequency_) admitted.push_back(request.position);
      }
      for (size_t i = first; i < admitted.size(); ++i) counts.erase(keys[admitted[i]]);
    });
    return admitted;
  }

  int64_t bytes() override {
    int64_t total = 0;
    counts_.for_each([&](const KeyIndex& counts) { total += counts.bytes(); });
    return total;
  }

 private:
  const uint32_t frequency_;
  Striped<KeyIndex> counts_;
};

class BloomFilter final : public Admission {
 public:
  BloomFilter(uint8_t frequency, size_t counters, int probes)
      : frequency_(frequency), probes_(probes), counters_(counters) {}

  std::vector<uint32_t> admit(Keys keys) override {
    constexpr size_t kAhead = 4;
    for (size_t i = 0; i < keys.size(); ++i) {
      if (i + kAhead < keys.size())
        for_each_counter(keys[i + kAhead], [](Counter& counter) { prefetch(&counter); });
      for_each_counter(keys[i], [&](Counter& counter) {
        uint8_t count = counter.load(std::memory_order_relaxed);
        while (count < frequency_ && !counter.compare_exchange_weak(count, count + 1)) continue;
      });
    }
    std::vector<uint32_t> admitted;
    for (uint32_t i = 0; i < keys.size(); ++i) {
      bool enough = true;
      for_each_counter(keys[i],
                       [&](Counter& counter) { enough = enough && counter == frequency_; });
      if (enough) admitted.push_back(i);
    }
    return admitted;
  }

  int64_t bytes() override { return std::ssize(counters_); }

 private:
  using Counter = std::atomic<uint8_t>;

  template <typename Work>
  void for_each_counter(Key key, Work work) {
    for (int i = 0; i < probes_; ++i) work(counters_[hash(key, i) % counters_.size()]);
  }

  const uint8_t frequency_;
  const int probes_;
  std::vector<Counter> counters_;
};

}  // namespace

std::unique_ptr<Admission> make_counter_filter(int frequency) {
  return std::make_unique<CounterFilter>(frequency);
}

std::unique_ptr<Admission> make_bloom_filter(int frequency, int64_t keys, double false_positives) {
  const double probes = -std::log2(false_positives);
  const auto counters = static_cast<int64_t>(std::ceil(keys * probes / std::numbers::ln2));
  claim_dram(counters);
  return std::make_unique<BloomFilter>(frequency, counters,
                                       static_cast<int>(std::max(std::round(probes), 1.0)));
}

}  // namespace mlbench::store
