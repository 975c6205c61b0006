#pragma once

#include <atomic>

#include "workloads/embedding_store/admission.h"
#include "workloads/embedding_store/key_index.h"
#include "workloads/embedding_store/row_store.h"
#include "workloads/embedding_store/striped.h"
#include "workloads/embedding_store/table.h"

namespace mlbench::store {

/// When rows come and go. The names are DeepRec's, and 0 turns each rule off.
struct RowRules {
  int filter_freq = 0;           ///< A key gets its row once it has been looked up this often.
  int64_t max_element_size = 0;  ///< Count in a Bloom filter made for this many keys.
  double false_positive_probability = 0.01;
  int steps_to_live = 0;           ///< Evict a row not made or updated for longer than this.
  double l2_weight_threshold = 0;  ///< Evict a row if half its squared norm is less.

  /// Throws InputError.
  void validate() const;
  bool evicts() const { return steps_to_live > 0 || l2_weight_threshold > 0; }
};

struct TableSettings {
  int dim = 0;
  float learning_rate = 0;
  Initializer initializer;
  RowRules rules;
};

/// An embedding variable: a table that needs no vocabulary, as lookups make the rows. A key that
/// is not admitted yet reads zero and is not updated. Any number of threads may call it at once.
class GrowingTable final : public Table {
 public:
  GrowingTable(const StoreSettings& store, TableSettings settings);

  void lookup(Keys keys, std::span<float> vectors) override;
  void update(Keys keys, std::span<const float> gradients) override;
  void for_each_row(const std::function<void(Key, const float*)>& look) override;
  Usage usage() override;
  Medium medium() const override { return store_.medium(); }

  /// Gives these keys their rows, whatever the filter would say.
  void create(Keys keys);
  /// Ages every row by one.
  void end_step() { ++step_; }
  /// Removes the rows that the rules condemn, and returns how many. It belongs between steps.
  size_t evict();

 private:
  void lookup_with_filter(Keys keys, std::span<float> vectors);
  void read_or_create(Keys keys, const Visitor& read);
  void stamp(Keys keys);
  size_t evict_old();
  size_t evict_small();

  const TableSettings settings_;
  const size_t dim_;
  RowStore store_;
  std::unique_ptr<Admission> admission_;
  /// Each row's last step. It is kept in DRAM, so finding old rows reads none.
  Striped<KeyIndex> stamps_;
  std::atomic<uint32_t> step_ = 0;
};

}  // namespace mlbench::store
