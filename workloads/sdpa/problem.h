#pragma once

#include <cstdint>
#include <string>

namespace mlbench::sdpa {

/// fp8 is E4M3, with one scale for each tensor.
enum class Type { kBf16, kFp8 };
enum class Direction { kForward, kBackward };

/// Self-attention: softmax(Q K' / sqrt(head_dim)) V.
struct Problem {
  Type type = Type::kBf16;
  bool causal = true;
  int length = 0;
  int batch = 1;
  int heads = 0;
  int kv_heads = 0;  ///< Each serves an equal group of consecutive heads.
  int head_dim = 0;  ///< Of Q and K.
  int value_dim = 0;

  const char* type_name() const { return type == Type::kBf16 ? "bf16" : "fp8"; }
  const char* mask_name() const { return causal ? "causal" : "none"; }
  /// Such as "sdpa_bf16_causal_8192_forward".
  std::string name(Direction direction) const;

  int element_bytes() const { return type == Type::kBf16 ? 2 : 1; }
  float softmax_scale() const;
  /// As cudnn-frontend's benchmark counts them: only pairs that are not masked, and for the
  /// backward pass five products, of which one repeats the forward pass's first.
  double flop(Direction direction) const;
  /// The relative error above which a result is wrong: a few times that of rounding to the type.
  double tolerance() const { return type == Type::kBf16 ? 0.02 : 0.15; }
};

}  // namespace mlbench::sdpa
