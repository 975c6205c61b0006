#pragma once

#include <memory>

#include "workloads/embedding_store/access.h"
#include "workloads/embedding_store/settings.h"
#include "workloads/embedding_store/usage.h"

namespace mlbench::store {

/// A table from 64-bit keys to rows of a fixed number of floats, which grows on demand.
///
/// Any number of threads may call it at once, with any keys: what a call does to one key is atomic.
/// Batches of a thousand keys or more run fastest. `rows` holds a row for each key, in order.
///
/// A call throws Error if the store, the disk or the host's memory is full. Part of its batch is
/// then done, and no other row is harmed.
class RowStore {
 public:
  /// Throws InputError for settings that cannot work on this host.
  RowStore(const StoreSettings& settings, int row_floats);
  RowStore(const RowStore&) = delete;
  RowStore& operator=(const RowStore&) = delete;
  ~RowStore();

  /// Inserts or overwrites.
  void put(Keys keys, std::span<const float> rows);
  /// Sets `found` to 1 or 0 for each key, and leaves an absent key's place in `rows` as it is.
  /// Returns how many were found.
  size_t get(Keys keys, std::span<float> rows, std::span<uint8_t> found);
  /// As get(), and removes the rows, whose space is reused.
  size_t take(Keys keys, std::span<float> rows, std::span<uint8_t> found);
  size_t erase(Keys keys);

  /// Works on rows in place. Absent keys are passed over unless `access` creates them.
  void visit(Keys keys, Access access, const Visitor& visitor);
  /// Shows `is_doomed` every row, removes those it picks, and returns how many.
  size_t erase_if(const std::function<bool(Key, const float* row)>& is_doomed);

  int row_floats() const { return row_floats_; }
  const Medium& medium() const;
  Usage usage() const;

 private:
  struct Parts;

  size_t copy_out(Keys keys, Access access, std::span<float> rows, std::span<uint8_t> found);

  int row_floats_;
  std::unique_ptr<Parts> parts_;
};

}  // namespace mlbench::store
