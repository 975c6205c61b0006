#pragma once

#include <vector>

#include "workloads/embedding_store/key_index.h"
#include "workloads/embedding_store/storage/block_pool.h"
#include "workloads/embedding_store/storage/direct_file.h"

namespace mlbench::store {

/// A segment is a block of the file that holds rows and, after them, their keys.
struct SegmentLayout {
  size_t bytes;
  size_t row_bytes;

  uint32_t rows() const { return static_cast<uint32_t>(bytes / (row_bytes + sizeof(Key))); }
};

/// One shard's segments. A new or changed row is appended to the open segment, which is in DRAM
/// until it is full, so the disk sees only large writes, whatever the size of a row or a sector.
/// A row's place is its segment's number times the rows of a segment, plus its slot.
class RowLog {
 public:
  RowLog(DirectFile& file, BlockPool& pool, SegmentLayout layout)
      : file_(file), blocks_(pool), layout_(layout), rows_(layout.rows()), filled_(rows_) {}

  /// The rows that append() can take.
  uint32_t room() const { return rows_ - filled_; }
  /// Writes the open segment and opens another. That may be an old one that is mostly dead, whose
  /// live rows then get new places in `index`. Throws Error, and loses nothing, if there is none.
  void make_room(KeyIndex& index);
  uint32_t next_place() const { return open_ * rows_ + filled_; }
  /// Gives next_place() to this key.
  void append(Key key);
  /// The row in this place is dead.
  void retire(uint32_t place);

  bool is_open(uint32_t place) const { return place / rows_ == open_; }
  std::byte* open_row(uint32_t place) const { return &buffer_[place % rows_ * layout_.row_bytes]; }
  int64_t file_offset(uint32_t place) const;

  int64_t dram_bytes() const;

 private:
  static constexpr uint32_t kNone = UINT32_MAX;

  struct Segment {
    uint32_t block = kNone;
    uint32_t live = kNone;  ///< A number that is not in use is never the emptiest.
  };

  Key* open_keys() const { return reinterpret_cast<Key*>(buffer_.get() + layout_.bytes) - rows_; }
  void transfer(uint32_t segment, bool writes);
  void open_new();
  void reopen(uint32_t segment, KeyIndex& index);

  DirectFile& file_;
  BlockCache blocks_;
  const SegmentLayout layout_;
  const uint32_t rows_;
  std::vector<Segment> segments_;
  std::vector<uint32_t> unused_numbers_;
  DirectBuffer buffer_;
  uint32_t open_ = kNone;
  uint32_t filled_;
};

}  // namespace mlbench::store
