#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "workloads/dlrm/model/spec.h"

namespace mlbench::dlrm {

/// Dense features and dot products are padded with zeros, to a width that suits the matrix units.
constexpr int padded_width(int columns) { return (columns + 15) / 16 * 16; }
inline constexpr int kPaddedFeatures = padded_width(kDenseFeatures);

/// Each tensor's share of the flat buffer: a multiple of 256 bytes in bf16, as cuBLASLt wants.
constexpr int64_t padded_size(int64_t count) { return (count + 127) / 128 * 128; }

/// A linear map whose weight is `outputs` rows of `inputs` values. Offsets are into the flat
/// buffer.
struct Linear {
  std::string name;
  int inputs = 0;
  int outputs = 0;
  int fan_in = inputs;  ///< The inputs beyond it are padding.
  int64_t weight = 0;
  int64_t bias = -1;  ///< -1: none.

  int64_t weight_size() const { return int64_t{inputs} * outputs; }
  int64_t weight_end() const { return weight + padded_size(weight_size()); }
};

/// x' = x0 * up(down(x)) + x
struct CrossLayer {
  Linear down;
  Linear up;
};

/// Where each dense parameter lies in one flat buffer. Gradients and optimiser state mirror it, so
/// one all-reduce or one optimiser pass covers any run of layers.
///
/// The large weights come first, in the order in which the backward pass finishes with them.
struct DenseLayout {
  explicit DenseLayout(const ModelSpec& spec);

  Interaction interaction;
  std::vector<Linear> bottom;
  std::vector<CrossLayer> cross;
  std::vector<Linear> top;
  Linear head;
  int64_t small_begin = 0;  ///< From here on lie the bottom MLP, the head and all biases.
  int64_t size = 0;

  /// In the order of the forward pass.
  std::vector<const Linear*> all() const;
  /// Without padding.
  int64_t parameter_count() const;
  /// Sets the first `size` values to their initial ones.
  void initialize(uint64_t seed, std::span<float> values) const;
};

/// A table's initial values are uniform within plus and minus this.
float table_bound(const ModelSpec& spec, int table);

}  // namespace mlbench::dlrm
