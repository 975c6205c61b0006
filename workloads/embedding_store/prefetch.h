#pragma once

// A random row is a cache miss. These let the misses of several rows overlap.

#include <algorithm>

#include "workloads/embedding_store/access.h"

namespace mlbench::store {

inline constexpr size_t kLineFloats = 64 / sizeof(float);

inline void prefetch(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");  // Or GCC drops calls to functions that only prefetch, as having no effect.
}

inline void prefetch(const float* data, size_t floats) {
  for (size_t i = 0; i < floats; i += kLineFloats) prefetch(data + i);
}

/// Calls `work(row, later)` on each row of `floats`. It is to fetch the later row, best a line at a
/// time as it goes. `fetch` does that for the first few.
template <typename Fetch, typename Work>
void for_each_with_later(RowRefs refs, size_t floats, Fetch fetch, Work work) {
  const size_t ahead = std::clamp<size_t>(1024 / floats, 1, 16);
  for (const RowRef& ref : refs.first(std::min(ahead, refs.size()))) fetch(ref);
  for (size_t i = 0; i < refs.size(); ++i)
    work(refs[i], refs[std::min(i + ahead, refs.size() - 1)]);
}

/// Calls `work` on each row, and `fetch` on it a few rows earlier.
template <typename Fetch, typename Work>
void for_each_ahead(RowRefs refs, size_t floats, Fetch fetch, Work work) {
  for_each_with_later(refs, floats, fetch, [&](const RowRef& ref, const RowRef& later) {
    fetch(later);
    work(ref);
  });
}

}  // namespace mlbench::store
