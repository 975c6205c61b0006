#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "workloads/common/cuda/runtime.h"

namespace mlbench::cuda {

enum class Element { kFp32, kBf16 };

constexpr int size_of(Element element) { return element == Element::kFp32 ? 4 : 2; }

/// A view of a matrix on the GPU, stored row by row.
struct Matrix {
  void* data = nullptr;
  Element element = Element::kFp32;
  int rows = 0;
  int columns = 0;
  int stride = 0;           ///< Elements between rows.
  bool transposed = false;  ///< Only products heed this; the rest is as stored.

  Matrix transpose() const { return {data, element, rows, columns, stride, !transposed}; }
  Matrix first_columns(int count) const { return {data, element, rows, count, stride}; }
  std::span<std::byte> bytes() const {
    return {static_cast<std::byte*>(data), size_t{1} * rows * stride * size_of(element)};
  }
};

/// Makes zeroed matrices and keeps their memory.
class Arena {
 public:
  Matrix matrix(Element element, int rows, int columns) {
    void* data = buffers_.emplace_back(int64_t{rows} * columns * size_of(element)).data();
    return {data, element, rows, columns, columns};
  }

 private:
  std::vector<Buffer<std::byte>> buffers_;
};

}  // namespace mlbench::cuda
