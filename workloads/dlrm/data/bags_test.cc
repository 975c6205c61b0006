#include "workloads/dlrm/data/bags.h"

#include "support/testing.h"
#include "workloads/dlrm/data/criteo.h"
#include "workloads/dlrm/data/synthetic.h"
#include "workloads/dlrm/data/testing.h"
#include "workloads/dlrm/data/views.h"

namespace mlbench::dlrm {
namespace {

const std::vector<Table> kTables = {{5000, 3}, {7, 1}, {1, 2}, {3000, 10}};

std::vector<int32_t> expanded(const SharedDataset& data, const std::vector<int64_t>& rows,
                              const BagSpill& spill = {}) {
  return words_of(*expansion_of(data, std::make_shared<Bags>(kTables, rows, spill)), 0, 500);
}

TEST(Bags, AreTheSameFromDisk) {
  const ScratchFolder folder;
  const SharedDataset data = make_synthetic(without_bags(kTables), {.skew = 0}, 0, 500);
  const std::vector<int64_t> rows = {5000, 7, 1, 3000};
  for (const int64_t memory_bytes : {0, 50'000}) {
    const BagSpill spill{memory_bytes, folder.path() / "bags"};
    EXPECT_EQ(expanded(data, rows, spill), expanded(data, rows));
    EXPECT_NEAR(fs::file_size(spill.file), Bags::bytes_for(kTables, rows) - memory_bytes, 48);
  }
}

TEST(Bags, KeepOnlyTheRowsInUse) {
  const SharedDataset data =
      make_synthetic({{20, 1}, {9, 1}, {5, 1}, {30, 1}}, {.skew = 0}, 0, 500);
  EXPECT_EQ(rows_in_use(*data, kTables), (std::vector<int64_t>{20, 7, 1, 30}));
  EXPECT_EQ(expanded(data, {20, 7, 1, 30}), expanded(data, {5000, 7, 1, 3000}));
}

TEST(Views, PiecesReadAsTheWholeDoes) {
  const SharedDataset whole = make_synthetic(kTables, {}, 0, 100);
  const auto joined =
      concatenation_of({slice_of(whole, 0, 10), slice_of(whole, 10, 1), slice_of(whole, 11, 89)});
  for (const auto& [first, count] :
       {std::pair(0, 100), {0, 10}, {9, 3}, {10, 1}, {50, 50}, {100, 0}}) {
    EXPECT_EQ(words_of(*joined, first, count), words_of(*whole, first, count));
  }
  EXPECT_EQ(words_of(*first_ids_of(whole), 0, 100),
            words_of(*make_synthetic(without_bags(kTables), {}, 0, 100), 0, 100));
}

}  // namespace
}  // namespace mlbench::dlrm
