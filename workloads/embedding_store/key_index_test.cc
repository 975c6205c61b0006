#include "workloads/embedding_store/key_index.h"

#include <unordered_map>

#include "workloads/embedding_store/testing.h"

namespace mlbench::store {
namespace {

TEST(KeyIndex, AgreesWithAMapAsItGrowsAndShrinks) {
  std::mt19937_64 random(1);
  KeyIndex index;
  std::unordered_map<Key, uint32_t> map;
  for (uint32_t i = 0; i < 60000; ++i) {
    const Key key = random() % 3000 - 5;
    const uint32_t value = map.contains(key) ? map[key] : KeyIndex::kAbsent;
    ASSERT_EQ(index.find(key), value);
    if (random() % 4 < (i / 10000 % 2 == 0 ? 1U : 3U)) {
      ASSERT_EQ(index.erase(key), value);
      map.erase(key);
    } else {
      index.set(key, map[key] = i);
    }
  }
  std::unordered_map<Key, uint32_t> listed;
  index.for_each([&](Key key, uint32_t value) { listed[key] = value; });
  EXPECT_EQ(listed, map);
  EXPECT_EQ(index.size(), std::ssize(map));
}

TEST(KeyIndex, GrowsInSmallStepsAndStaysDense) {
  KeyIndex index;
  for (Key key = 0; key < 20000; ++key) index.set(key << 40, 0);
  for (Key first = 20000; first < 60000; first += 200) {
    const int64_t before = index.bytes();
    for (const Key key : key_range(first, 200)) index.set(key << 40, 0);
    ASSERT_LT(index.bytes(), before * 1.1);
    ASSERT_LT(index.bytes(), 22 * index.size());
  }
}

}  // namespace
}  // namespace mlbench::store
