#pragma once

// The Sparse Operation Kit keeps a split in a folder: three arrays and a description of them.

#include "workloads/dlrm/data/stored_arrays.h"

namespace mlbench::dlrm {

/// Each may also lack its ".bin".
inline constexpr const char* kSokLabels = "label.bin";
inline constexpr const char* kSokDense = "dense.bin";
inline constexpr const char* kSokIds = "category.bin";
inline constexpr const char* kSokMetadata = "metadata.json";

bool is_sok_split(const Path& folder);
/// Whether the file has the name of one in such a folder.
bool is_sok_file(const Path& file);

struct SokSplit {
  SampleArrays arrays;
  std::vector<Table> tables;
};

/// Throws InputError.
SokSplit read_sok_split(const Path& folder);

}  // namespace mlbench::dlrm
