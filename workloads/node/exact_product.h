#pragma once

// A matrix product that can be checked exactly, in far less time than it takes.
//
// The operands are whole numbers that bf16 holds, so fp32 sums of their products are exact in any
// order. Then C = A B is checked row by row as C w = A (B w), in integers that wrap (Freivalds'
// test). The weights w are odd, so one wrong element always shows.

#include <cstdint>

#include "workloads/common/pattern.h"

namespace mlbench::node {

/// At this size a sum leaves fp32's 24 bits only beyond 17 standard deviations.
inline constexpr int kLargestExactProduct = 32768;

/// From -127 to 127.
constexpr float operand_at(Pattern pattern, int64_t index) {
  return static_cast<float>(static_cast<int>(pattern[index] % 255) - 127);
}

constexpr uint32_t weight_at(int column) { return mix_bits(column) | 1; }

/// A fraction, a NaN or a huge number gives what no right element does.
constexpr uint32_t as_whole(float element) {
  constexpr int kBeyondAnySum = 1 << 30;
  if (!(element > -kBeyondAnySum && element < kBeyondAnySum)) return kBeyondAnySum + 1;
  const auto whole = static_cast<int>(element);
  return static_cast<float>(whole) == element ? whole : kBeyondAnySum + 1;
}

}  // namespace mlbench::node
