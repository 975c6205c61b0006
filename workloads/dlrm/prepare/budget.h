#pragma once

#include <cstdint>
#include <functional>

namespace mlbench::dlrm::prepare {

/// The threads and memory that the work may use. No result depends on either.
struct Budget {
  int threads = 1;
  int64_t bytes = 0;  ///< For data; the program's own needs are already taken off.

  /// From what the user allows, where 0 means the default. Throws InputError.
  static Budget within(int threads, int64_t memory_bytes);

  /// Each thread's part of one `parts`th of the memory.
  int64_t per_thread(int parts) const { return bytes / parts / threads; }
  /// How many rows a thread handles at a time, if it needs so many bytes for each.
  int block_rows(int64_t row_bytes) const;
};

/// Calls `work(index, thread)` for each index below `count`, starting them in order. After an
/// exception it starts no more, and throws that of the lowest index.
void parallel_for(int threads, int64_t count, const std::function<void(int64_t, int)>& work);

constexpr int64_t divide_up(int64_t count, int64_t size) { return (count + size - 1) / size; }

}  // namespace mlbench::dlrm::prepare
