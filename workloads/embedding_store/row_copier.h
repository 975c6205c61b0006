#pragma once

#include <cstring>

#ifdef __SSE2__
#include <immintrin.h>
#endif

#include "workloads/embedding_store/access.h"

namespace mlbench::store {

/// Copies rows between a store and a caller's batch. A batch too large for a core's cache is
/// written past it, which saves reading each line before overwriting it.
class RowCopier {
 public:
  RowCopier(size_t row_floats, size_t rows)
      : floats_(row_floats),
        streams_(kCanStream && row_floats % kLineFloats == 0 &&
                 rows * row_floats * sizeof(float) >= kLargeBatchBytes) {}

  /// `from` and `to` give the two addresses of a RowRef.
  template <typename From, typename To>
  void copy(RowRefs refs, From from, To to) const {
    if (refs.empty()) return;
    if (streams_ && reinterpret_cast<uintptr_t>(to(refs.front())) % 64 == 0) {
      stream(refs, from, to);
      return;
    }
    const auto fetch = [&](const RowRef& ref) {
      prefetch(from(ref), floats_);
      prefetch(to(ref), floats_);
    };
    for_each_ahead(refs, floats_, fetch, [&](const RowRef& ref) {
      std::memcpy(to(ref), from(ref), floats_ * sizeof(float));
    });
  }

 private:
  static constexpr size_t kLineFloats = 16;
  static constexpr size_t kLargeBatchBytes = size_t{1} << 20;

#ifdef __SSE2__
  static constexpr bool kCanStream = true;

  template <typename From, typename To>
  void stream(RowRefs refs, From from, To to) const {
    const auto fetch = [&](const RowRef& ref) { prefetch(from(ref), floats_); };
    for_each_ahead(refs, floats_, fetch, [&](const RowRef& ref) {
      const float* source = from(ref);
      float* target = to(ref);
      for (size_t i = 0; i < floats_; i += 4) _mm_stream_ps(target + i, _mm_loadu_ps(source + i));
    });
    _mm_sfence();
  }
#else
  static constexpr bool kCanStream = false;

  template <typename From, typename To>
  void stream(RowRefs, From, To) const {}
#endif

  size_t floats_;
  bool streams_;
};

}  // namespace mlbench::store
