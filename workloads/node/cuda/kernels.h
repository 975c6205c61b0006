#pragma once

// Test data and checks on the GPU, at the speed of its memory.

#include <cstdint>
#include <span>

#include "workloads/common/cuda/matrix.h"
#include "workloads/common/pattern.h"

namespace mlbench::node {

void fill_words(std::span<uint32_t> words, Pattern pattern, cudaStream_t stream);
/// Adds to `*wrong` the words that differ from the pattern.
void count_off_pattern(std::span<const uint32_t> words, Pattern pattern, unsigned long long* wrong,
                       cudaStream_t stream);

/// These two are for exact_product.h. The operand is of bf16.
void fill_operand(const cuda::Matrix& operand, Pattern pattern, cudaStream_t stream);
void weigh_rows(const cuda::Matrix& matrix, const uint32_t* weights, uint32_t* sums,
                cudaStream_t stream);

}  // namespace mlbench::node
