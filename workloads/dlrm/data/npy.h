#pragma once

#include "workloads/dlrm/data/stored_arrays.h"

namespace mlbench::dlrm {

/// The array that NumPy saved in `size` bytes at `offset` of a file. Throws InputError.
StoredArray read_npy(std::shared_ptr<const InputFile> file, int64_t offset, int64_t size,
                     std::string name);

/// A whole `.npy` file.
StoredArray read_npy(const Path& file);

inline constexpr int kNpyHeaderBytes = 128;

/// What precedes a matrix, row by row, in such a file. `type` is NumPy's code, as "<i4".
std::string npy_header(std::string_view type, int64_t rows, int width);

}  // namespace mlbench::dlrm
