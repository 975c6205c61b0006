#include "workloads/embedding_store/storage/cached_storage.h"

#include "workloads/embedding_store/testing.h"

namespace mlbench::store {
namespace {

/// A store with room for three rows in its cache.
class SmallCache {
 public:
  explicit SmallCache(const char* policy)
      : store_({.cache_size_gb = 3 * (4 + kBytesBesideCachedRow) / 1e9, .cache_policy = policy},
               1) {}

  /// For each key in turn: h for a hit, m for a miss, or n for a new row.
  std::string read(const std::vector<Key>& keys) {
    std::string outcomes;
    for (const Key key : keys) {
      const Usage before = store_.usage();
      store_.visit({&key, 1}, kReadOrCreate, [](RowRefs) {});
      const Usage after = store_.usage();
      outcomes.append(after.cache_hits - before.cache_hits, 'h');
      outcomes.append(after.cache_misses - before.cache_misses, 'm');
      outcomes.append(after.rows() - before.rows(), 'n');
    }
    return outcomes;
  }

  RowStore& store() { return store_; }

 private:
  RowStore store_;
};

TEST(Cache, LruDropsTheLeastRecent) {
  EXPECT_EQ(SmallCache("lru").read({1, 1, 1, 2, 3, 2, 4, 1, 2, 3}), "nhhnnhnmhm");
}

TEST(Cache, LfuDropsTheLeastUsed) {
  EXPECT_EQ(SmallCache("lfu").read({1, 1, 1, 2, 3, 2, 4, 1, 2, 3}), "nhhnnhnhhm");
}

TEST(Cache, LfuLetsGoOfWhatWasOnceHot) {
  SmallCache cache("lfu");
  for (int i = 0; i < 100; ++i) cache.read({1, 2});
  for (int i = 0; i < 400; ++i) cache.read({3, 3, 3, 4, 4, 4});
  EXPECT_EQ(cache.read({3, 4}), "hh");
}

TEST(Cache, HoldsARowInOneTierAndIsLeftAloneByAScan) {
  SmallCache cache("lru");
  cache.read({1, 2, 3, 4, 5});
  cache.store().erase_if([](Key, const float*) { return false; });
  EXPECT_EQ(cache.store().usage().cache.rows, 3);
  EXPECT_EQ(cache.store().usage().storage.rows, 2);
  EXPECT_EQ(cache.read({3, 4, 5}), "hhh");
}

}  // namespace
}  // namespace mlbench::store
