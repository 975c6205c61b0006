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

/// What stands between x0 and the top MLP. Each also has its benchmark's initial values.
enum class Interaction {
  kCross,  ///< DCNv2's low-rank cross layers.
  kDot,    ///< x0's first vector, then the dot product of each vector with each earlier one.
};

enum class Optimizer { kAdagrad, kSgd };

/// Where the product of x0's vector `later` with its vector `earlier` lies among all the products.
constexpr int pair_index(int later, int earlier) { return later * (later - 1) / 2 + earlier; }

/// The shape of a DLRM, and how it learns.
struct ModelSpec {
  std::vector<Table> tables;
  int dim = 0;
  std::vector<int> bottom;  ///< Hidden widths; a last layer of width `dim` follows.
  int cross_layers = 0;
  int cross_rank = 0;
  std::vector<int> top;  ///< Hidden widths; the logit's layer follows.
  Interaction interaction = Interaction::kCross;
  Optimizer optimizer = Optimizer::kAdagrad;

  /// The model of MLPerf Training 3.0 to 6.0.
  static ModelSpec mlperf();
  /// That of the Sparse Operation Kit's benchmark.
  static ModelSpec sok();

  /// Of x0: the bottom MLP's output, then each table's pooled vector.
  int width() const { return vectors() * dim; }
  int vectors() const { return static_cast<int>(tables.size()) + 1; }
  /// Of the top MLP's input.
  int interaction_width() const {
    return interaction == Interaction::kDot ? dim + pair_index(vectors(), 0) : width();
  }
  /// The values of optimiser state for each weight.
  int states() const { return optimizer == Optimizer::kAdagrad ? 1 : 0; }
  /// The values of a table's row with its state.
  int row_size() const { return dim * (1 + states()); }
  /// Throws InputError for a shape that the back ends cannot run.
  void validate() const;

  bool operator==(const ModelSpec&) const = default;
};

}  // namespace mlbench::dlrm
