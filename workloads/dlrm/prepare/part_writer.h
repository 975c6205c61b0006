#pragma once

#include <memory>
#include <span>
#include <vector>

#include "workloads/dlrm/data/criteo.h"
#include "workloads/dlrm/data/source.h"
#include "workloads/dlrm/prepare/work_file.h"

namespace mlbench::dlrm::prepare {

/// Consecutive samples, as records of `words` words.
struct RecordSpan {
  const int32_t* data = nullptr;
  int count = 0;
  int words = 0;

  /// Words [first, first + width) of each, as a matrix in `scratch`.
  std::span<const int32_t> columns(int first, int width, std::vector<int32_t>& scratch) const;
};

struct SampleBlock {
  int64_t first = 0;  ///< Within the part.
  RecordSpan records;
  /// If they were made from one-hot samples, those, whose ids may be beyond their tables' rows.
  RecordSpan one_hot;
};

/// Writes one part of the output. Every sample has a fixed place, so blocks may come in any order,
/// from any thread, and in a later run.
class PartWriter {
 public:
  virtual ~PartWriter() = default;

  virtual void write(const SampleBlock& block, std::vector<int32_t>& scratch) const = 0;
  /// After all samples.
  virtual void finish() const {}
};

/// One-hot records hold counts, so if the samples come with logarithms, those are undone.
std::unique_ptr<PartWriter> make_hugectr_writer(const SourcePart& part,
                                                const std::vector<Table>& tables, DenseForm given);

std::unique_ptr<PartWriter> make_sok_writer(const SourcePart& part,
                                            const std::vector<Table>& tables);

/// `checksums` has a word for each table, which starts as 0 and must be kept between runs.
std::unique_ptr<PartWriter> make_torchrec_writer(const SourcePart& part,
                                                 const std::vector<Table>& tables,
                                                 std::span<uint32_t> checksums);

}  // namespace mlbench::dlrm::prepare
