#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "workloads/dlrm/model/spec.h"

namespace mlbench::dlrm {

/// Buffers are aligned to this, and have twice this to spare, so that direct I/O can fill them.
inline constexpr size_t kBufferAlignment = 4096;

/// Samples in a fixed order, as the records that model/spec.h describes.
class Dataset {
 public:
  Dataset(std::vector<Table> tables, int64_t samples)
      : tables_(std::move(tables)), samples_(samples) {}
  virtual ~Dataset() = default;

  /// Every id is below the rows of its table here.
  const std::vector<Table>& tables() const { return tables_; }
  int64_t samples() const { return samples_; }
  size_t record_bytes() const { return record_words(tables_) * sizeof(int32_t); }
  size_t buffer_bytes(int count) const {
    return (count * record_bytes() / kBufferAlignment + 2) * kBufferAlignment;
  }

  /// Puts samples [first, first + count) somewhere in a buffer of buffer_bytes(count), and returns
  /// where. It may be called from several threads. Throws InputError for a bad record.
  virtual const int32_t* read(int64_t first, int count, std::byte* buffer) const = 0;

 private:
  std::vector<Table> tables_;
  int64_t samples_;
};

/// One rank's share of a global batch. It may be short, or empty, at the end of the data.
struct Batch {
  const int32_t* records = nullptr;
  int samples = 0;
  int global_samples = 0;
};

}  // namespace mlbench::dlrm
