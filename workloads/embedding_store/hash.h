#pragma once

#include <cstdint>

namespace mlbench::store {

/// Spreads each bit of a key over all 64. The top 6 choose a stripe, the next 5 a segment of its
/// index, and the low 32 a slot there.
constexpr uint64_t hash(uint64_t key) {
  constexpr uint64_t kOdd = 0xd6e8feb86659fd93;
  key = (key ^ (key >> 32)) * kOdd;
  key = (key ^ (key >> 32)) * kOdd;
  return key ^ (key >> 32);
}

/// A hash that is unrelated to hash(key), and to that of any other salt.
constexpr uint64_t hash(uint64_t key, uint64_t salt) { return hash(hash(key) + hash(~salt)); }

/// Maps a hash evenly onto [0, size) by its low 32 bits, without a division.
constexpr uint32_t reduce(uint64_t bits, uint32_t size) {
  return static_cast<uint32_t>((bits & UINT32_MAX) * size >> 32);
}

}  // namespace mlbench::store
