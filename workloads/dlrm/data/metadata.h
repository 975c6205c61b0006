#pragma once

// The JSON files that describe data: SOK's and our own. The readers throw InputError.

#include "workloads/dlrm/data/source.h"
#include "workloads/dlrm/data/stored_arrays.h"

namespace mlbench::dlrm {

struct SokMetadata {
  std::vector<Table> tables;
  ElementType label_type = ElementType::kInt32;
  ElementType dense_type = ElementType::kInt32;
  ElementType id_type = ElementType::kInt32;
  DenseForm dense_form = DenseForm::kCounts;
};

SokMetadata read_sok_metadata(const Path& file);
/// For arrays of int32, with logarithms as float32.
std::string sok_metadata_text(const std::vector<Table>& tables);

/// `mlbench data` gives its output this file last of all.
inline constexpr const char* kDescriptionFile = "dataset.json";

/// Whether a folder has such a file, and not just one of that name.
bool is_described(const Path& folder);
DataSource read_description(const Path& folder);
/// The parts are named without their folder.
std::string description_text(const DataSource& source);

}  // namespace mlbench::dlrm
