#pragma once

// Random numbers as pure functions of their coordinates, so that a value is the same on any rank,
// back end and thread, whenever it is drawn. They are constexpr so that CUDA kernels can call them.

#include <cstdint>

namespace mlbench::dlrm {

/// One step of the SplitMix64 generator.
constexpr uint64_t scramble(uint64_t x) {
  x += 0x9e3779b97f4a7c15;
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

template <typename... Coordinates>
constexpr uint64_t random_bits(uint64_t seed, Coordinates... coordinates) {
  uint64_t bits = scramble(seed);
  ((bits = scramble(bits ^ static_cast<uint64_t>(coordinates))), ...);
  return bits;
}

/// In (0, 1).
constexpr double unit_interval(uint64_t bits) {
  return (static_cast<double>(bits >> 12) + 0.5) / (uint64_t{1} << 52);
}

/// In [-1, 1), and exact in a float, so that no compiler can round it differently.
constexpr float signed_unit(uint64_t bits) {
  return static_cast<float>(static_cast<int32_t>(bits >> 40) - (1 << 23)) / (1 << 23);
}

/// An embedding's initial value. `bound` is table_bound() of its table.
constexpr float initial_embedding(uint64_t seed, int table, int64_t row, int column, float bound) {
  return bound * signed_unit(random_bits(seed, table, row, column));
}

}  // namespace mlbench::dlrm
