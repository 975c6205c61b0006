#include "workloads/dlrm/model/dense_layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "workloads/dlrm/model/random.h"

namespace mlbench::dlrm {
namespace {

std::vector<Linear> chain(const char* name, int inputs, const std::vector<int>& widths) {
  std::vector<Linear> layers;
  for (const int outputs : widths) {
    layers.push_back({fmt::format("{}.{}", name, layers.size()), inputs, outputs});
    inputs = outputs;
  }
  return layers;
}

/// Draws a layer's values. Layers count down from -1, to stay apart from the tables.
class Initializer {
 public:
  Initializer(uint64_t seed, std::span<float> values) : seed_(seed), values_(values) {}

  /// Weight and bias within plus and minus sqrt(1 / fan_in). Inputs beyond it are padding.
  void uniform(const Linear& layer, int fan_in) {
    const auto bound = static_cast<float>(std::sqrt(1.0 / fan_in));
    const auto draw = [&](uint64_t bits) { return bound * signed_unit(bits); };
    fill_weight(layer, fan_in, draw);
    for (int row = 0; row < layer.outputs; ++row) {
      values_[layer.bias + row] = draw(random_bits(seed_, layer_, row, -1));
    }
  }

  void xavier_normal(const Linear& layer) {
    const double deviation = std::sqrt(2.0 / (layer.inputs + layer.outputs));
    fill_weight(layer, layer.inputs, [&](uint64_t bits) {
      const double radius = std::sqrt(-2 * std::log(unit_interval(bits)));
      const double angle = 2 * std::numbers::pi * unit_interval(scramble(bits));
      return static_cast<float>(deviation * radius * std::cos(angle));
    });
  }

 private:
  template <typename Draw>
  void fill_weight(const Linear& layer, int columns, Draw draw) {
    --layer_;
    for (int64_t row = 0; row < layer.outputs; ++row) {
      for (int column = 0; column < columns; ++column) {
        values_[layer.weight + row * layer.inputs + column] =
            draw(random_bits(seed_, layer_, row, column));
      }
    }
  }

  uint64_t seed_;
  std::span<float> values_;
  int layer_ = 0;
};

}  // namespace

DenseLayout::DenseLayout(const ModelSpec& spec)
    : top(chain("top", spec.width(), spec.top)), head{"head", spec.top.back(), 1} {
  std::vector<int> bottom_widths = spec.bottom;
  bottom_widths.push_back(spec.dim);
  bottom = chain("bottom", kPaddedFeatures, bottom_widths);
  for (int i = 0; i < spec.cross_layers; ++i) {
    cross.push_back({{fmt::format("cross.{}.down", i), spec.width(), spec.cross_rank},
                     {fmt::format("cross.{}.up", i), spec.cross_rank, spec.width()}});
  }

  const auto allot = [&](int64_t count) { return std::exchange(size, size + padded_size(count)); };
  const auto allot_weight = [&](Linear& layer) { layer.weight = allot(layer.weight_size()); };
  const auto allot_bias = [&](Linear& layer) { layer.bias = allot(layer.outputs); };
  std::for_each(top.rbegin(), top.rend(), allot_weight);
  std::for_each(cross.rbegin(), cross.rend(), [&](CrossLayer& layer) {
    allot_weight(layer.up);
    allot_weight(layer.down);
  });
  small_begin = size;
  std::for_each(bottom.begin(), bottom.end(), allot_weight);
  allot_weight(head);
  std::for_each(bottom.begin(), bottom.end(), allot_bias);
  for (CrossLayer& layer : cross) allot_bias(layer.up);
  std::for_each(top.begin(), top.end(), allot_bias);
  allot_bias(head);
}

std::vector<const Linear*> DenseLayout::all() const {
  std::vector<const Linear*> layers;
  for (const Linear& layer : bottom) layers.push_back(&layer);
  for (const CrossLayer& layer : cross) layers.insert(layers.end(), {&layer.down, &layer.up});
  for (const Linear& layer : top) layers.push_back(&layer);
  layers.push_back(&head);
  return layers;
}

int64_t DenseLayout::parameter_count() const {
  int64_t count = int64_t{kDenseFeatures - kPaddedFeatures} * bottom.front().outputs;
  for (const Linear* layer : all())
    count += layer->weight_size() + (layer->bias < 0 ? 0 : layer->outputs);
  return count;
}

void DenseLayout::initialize(uint64_t seed, std::span<float> values) const {
  std::fill_n(values.begin(), size, 0.0F);
  Initializer draw(seed, values);
  for (const Linear& layer : bottom) {
    draw.uniform(layer, &layer == bottom.data() ? kDenseFeatures : layer.inputs);
  }
  for (const CrossLayer& layer : cross) {
    draw.xavier_normal(layer.down);
    draw.xavier_normal(layer.up);
  }
  for (const Linear& layer : top) draw.uniform(layer, layer.inputs);
  draw.uniform(head, head.inputs);
}

float table_bound(const Table& table) {
  return static_cast<float>(std::sqrt(1.0 / static_cast<double>(table.rows)));
}

}  // namespace mlbench::dlrm
