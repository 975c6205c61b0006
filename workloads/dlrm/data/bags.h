#pragma once

#include <functional>
#include <optional>

#include "workloads/dlrm/data/dataset.h"
#include "workloads/dlrm/data/input_file.h"
#include "workloads/dlrm/data/zeroed_array.h"

namespace mlbench::dlrm {

/// What to do with bags beyond some amount of memory.
struct BagSpill {
  int64_t memory_bytes = INT64_MAX;
  Path file;
};

/// MLPerf's multi-hot expansion. After `numpy.random.seed(0)`, each table in turn draws the matrix
/// `randint(0, rows, (rows, hot - 1))`, and id i then stands for itself and row i of that matrix.
class Bags {
 public:
  /// Keeps only the first `rows_in_use` of each matrix. Of those, the first stay in memory, as low
  /// ids are the frequent ones. `on_drawn` is told of the numbers drawn since its last call.
  Bags(std::vector<Table> tables, const std::vector<int64_t>& rows_in_use,
       const BagSpill& spill = {}, const std::function<void(int64_t)>& on_drawn = {});

  static int64_t bytes_for(const std::vector<Table>& tables,
                           const std::vector<int64_t>& rows_in_use);
  /// The numbers that the constructor draws.
  static int64_t draws_for(const std::vector<Table>& tables,
                           const std::vector<int64_t>& rows_in_use);

  const std::vector<Table>& tables() const { return tables_; }

  /// Turns one-hot records into those of the tables. Each id is first taken modulo their rows.
  void expand(const int32_t* one_hot, int count, int32_t* records) const;

 private:
  struct Matrix {
    int64_t rows_held = 0;
    ZeroedArray<int32_t> held;
    int64_t spill_offset = 0;  ///< In bytes.
  };

  void fetch_row(size_t table, int64_t row, int32_t* out) const;

  std::vector<Table> tables_;
  std::vector<int32_t> row_counts_;
  std::vector<Matrix> matrices_;
  std::optional<InputFile> spilled_;
};

/// The reverse of Bags::expand().
void keep_first_ids(const int32_t* records, int count, const std::vector<Table>& tables,
                    int32_t* one_hot);

/// How far the ids of one-hot data reach into each of `tables`. It reads the data to find out only
/// if they are smaller than the matrices would be.
std::vector<int64_t> rows_in_use(const Dataset& one_hot, const std::vector<Table>& tables);

}  // namespace mlbench::dlrm
