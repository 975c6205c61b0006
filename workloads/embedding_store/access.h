#pragma once

// The one operation that every tier offers: hand a batch's rows to a visitor.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "support/error.h"

namespace mlbench::store {

using Key = uint64_t;
using Keys = std::span<const Key>;

/// What a visit does to each row, which tells a tier what it must fetch and write back.
struct Access {
  bool reads = false;    ///< The visitor needs the row's content.
  bool writes = false;   ///< The visitor changes it.
  bool creates = false;  ///< An absent key gets a row, which the visitor must fill.
  bool removes = false;  ///< The row is gone afterwards.
  bool scans = false;    ///< It is no sign of use, so a cache stays as it is.
};

inline constexpr Access kRead{.reads = true};
inline constexpr Access kReadOrCreate{.reads = true, .creates = true};
inline constexpr Access kUpdate{.reads = true, .writes = true};
inline constexpr Access kOverwrite{.writes = true, .creates = true};
inline constexpr Access kTake{.reads = true, .removes = true};
inline constexpr Access kErase{.removes = true};
inline constexpr Access kScan{.reads = true, .scans = true};

/// A key and its place in the caller's batch.
struct Request {
  Key key;
  uint32_t position;
};
using Requests = std::span<const Request>;

struct RowRef {
  float* row;         ///< Valid until the visitor returns.
  uint32_t position;  ///< Of its key in the batch.
  bool is_new;
};
using RowRefs = std::span<const RowRef>;

/// Gets the rows of a batch, some at a time, and has them to itself. A repeated key comes as often
/// as it was named, in order. It must neither throw nor call the store.
using Visitor = std::function<void(RowRefs)>;

/// Throws Error unless `rows` has this many floats for each key.
inline void expect_rows(Keys keys, std::span<const float> rows, size_t floats) {
  if (rows.size() == keys.size() * floats) return;
  throw Error("a batch has {} floats where {} belong", rows.size(), keys.size() * floats);
}

}  // namespace mlbench::store
