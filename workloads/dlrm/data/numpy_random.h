#pragma once

#include <bit>
#include <cstdint>
#include <random>
#include <span>

namespace mlbench::dlrm {

/// NumPy's legacy generator after `numpy.random.seed(seed)`: 32-bit Mersenne Twister words, which
/// are masked, and drawn again while they are too large.
class NumpyRandom {
 public:
  explicit NumpyRandom(uint32_t seed) : twister_(seed) {}

  /// What `randint(0, limit, out.size())` gives.
  void fill_below(uint32_t limit, std::span<int32_t> out) {
    if (limit == 1) return std::fill(out.begin(), out.end(), 0);  // NumPy draws nothing.
    const uint32_t mask = mask_for(limit - 1);
    for (size_t kept = 0; kept < out.size();) {
      const uint32_t word = twister_() & mask;
      out[kept] = static_cast<int32_t>(word);
      kept += static_cast<size_t>(word < limit);  // A branch here could not be predicted.
    }
  }

  /// The places with which `shuffle` swaps place `top`, `top - 1` and so on, down to 1 at most.
  void fill_swaps(uint32_t top, std::span<uint32_t> out) {
    for (uint32_t kept = 0; kept < out.size();) {
      out[kept] = twister_() & mask_for(top - kept);
      kept += static_cast<uint32_t>(out[kept] <= top - kept);
    }
  }

 private:
  static uint32_t mask_for(uint32_t largest) { return ~0U >> std::countl_zero(largest); }

  /// std::mt19937, but on 32-bit words, of which the compiler twists twice as many at a time.
  std::mersenne_twister_engine<uint32_t, 32, 624, 397, 31, 0x9908b0df, 11, 0xffffffff, 7,
                               0x9d2c5680, 15, 0xefc60000, 18, 1812433253>
      twister_;
};

}  // namespace mlbench::dlrm
