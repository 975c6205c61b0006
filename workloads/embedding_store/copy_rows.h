#pragma once

#include <cstring>

#ifdef __SSE2__
#include <immintrin.h>
#endif

#include "workloads/embedding_store/prefetch.h"

namespace mlbench::store {

// In both functions, `from` and `to` give the two addresses of a RowRef.

/// For rows that are about to be used.
template <typename From, typename To>
void copy_rows(RowRefs refs, size_t floats, From from, To to) {
  const auto fetch = [&](const RowRef& ref) {
    prefetch(from(ref), floats);
    prefetch(to(ref), floats);
  };
  for_each_ahead(refs, floats, fetch, [&](const RowRef& ref) {
    std::memcpy(to(ref), from(ref), floats * sizeof(float));
  });
}

/// For rows on their way elsewhere, in a batch of `batch_floats`. One too large for a core's cache
/// is written past it, which saves reading each line before overwriting it.
template <typename From, typename To>
void move_rows(RowRefs refs, size_t floats, [[maybe_unused]] size_t batch_floats, From from,
               To to) {
#ifdef __SSE2__
  constexpr size_t kLargeBatchFloats = size_t{1} << 17;
  if (batch_floats >= kLargeBatchFloats && floats % kLineFloats == 0 && !refs.empty() &&
      reinterpret_cast<uintptr_t>(to(refs.front())) % 64 == 0) {
    const auto fetch = [&](const RowRef& ref) { prefetch(from(ref), floats); };
    for_each_with_later(refs, floats, fetch, [&](const RowRef& ref, const RowRef& later) {
      const float* source = from(ref);
      const float* next = from(later);
      float* target = to(ref);
      for (size_t line = 0; line < floats; line += kLineFloats) {
        prefetch(next + line);
        for (size_t i = 0; i < kLineFloats; i += 4)
          _mm_stream_ps(target + line + i, _mm_loadu_ps(source + line + i));
      }
    });
    _mm_sfence();
    return;
  }
#endif
  copy_rows(refs, floats, from, to);
}

}  // namespace mlbench::store
