#pragma once

#include <memory>
#include <optional>
#include <string>

#include "workloads/dlrm/data/criteo.h"
#include "workloads/dlrm/data/dataset.h"
#include "workloads/dlrm/data/input_file.h"

namespace mlbench::dlrm {

enum class ElementType { kInt8, kUint8, kInt32, kUint32, kInt64, kUint64, kFloat32, kFloat64 };

/// From one of NumPy's names for it: "int32" or "<i4".
std::optional<ElementType> element_type_named(std::string_view name);
int size_of(ElementType type);

/// A matrix in a file, with a row for each sample.
struct StoredArray {
  std::shared_ptr<const InputFile> file;
  std::string name;  ///< For messages.
  int64_t offset = 0;
  ElementType type = ElementType::kInt32;
  int64_t rows = 0;
  int width = 1;
  bool by_column = false;  ///< Fortran's order.
};

/// Samples whose labels, dense features and ids are stored apart, as TorchRec and SOK have them.
struct SampleArrays {
  StoredArray labels;
  StoredArray dense;
  std::vector<StoredArray> ids;  ///< Side by side, they hold every table's.
  DenseForm dense_form = DenseForm::kLogs;
  bool ids_wrap = false;  ///< Ids are yet to be taken modulo their table's rows.
};

/// Throws InputError if the arrays do not go together.
std::unique_ptr<Dataset> open_arrays(SampleArrays arrays, const std::vector<Table>& tables);

}  // namespace mlbench::dlrm
