#pragma once

#include <cstdint>
#include <vector>

namespace mlbench::dlrm {

inline constexpr int kDenseFeatures = 13;
inline constexpr float kAdagradEpsilon = 1e-8F;

/// A sample is a record of 32-bit words, as in HugeCTR's raw files: its label, its dense features
/// as floats, then each table's ids.
inline constexpr int kFirstIdWord = 1 + kDenseFeatures;

struct Table {
  int64_t rows = 0;
  int hot = 1;  ///< Ids a sample, whose rows are summed.

  bool operator==(const Table&) const = default;
};

int ids_per_sample(const std::vector<Table>& tables);
inline int record_words(const std::vector<Table>& tables) {
  return kFirstIdWord + ids_per_sample(tables);
}

/// The shape of a DLRM-DCNv2.
struct ModelSpec {
  std::vector<Table> tables;
  int dim = 0;
  std::vector<int> bottom;  ///< Hidden widths; a last layer of width `dim` follows.
  int cross_layers = 0;
  int cross_rank = 0;
  std::vector<int> top;  ///< Hidden widths; the logit's layer follows.

  /// The model of MLPerf Training 3.0 to 6.0.
  static ModelSpec mlperf();

  /// Of x0: the bottom MLP's output, then each table's pooled vector.
  int width() const { return (static_cast<int>(tables.size()) + 1) * dim; }
  /// Throws InputError for a shape that the back ends cannot run.
  void validate() const;

  bool operator==(const ModelSpec&) const = default;
};

}  // namespace mlbench::dlrm
