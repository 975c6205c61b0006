#pragma once

// What all forms of the Criteo click logs have in common.

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "workloads/dlrm/model/spec.h"

namespace mlbench::dlrm {

inline constexpr int kIdColumns = 26;
/// The fields of a line, and the words of a record with one id a table.
inline constexpr int kCriteoWords = kFirstIdWord + kIdColumns;
/// MLPerf numbers each column's ids from here.
inline constexpr int kFirstIdNumber = 2;

inline constexpr int64_t kOfficialTrainRows = 4'195'197'692;
inline constexpr int64_t kOfficialEvalRows = 89'137'319;
inline constexpr int64_t kOfficialTestRows = 89'137'318;

/// How the words of dense features are to be read.
enum class DenseForm {
  kLogs,    ///< Floats, as the model takes them.
  kCounts,  ///< The integers that the click logs have.
};

/// ln(count + 3). The Kaggle data reach -3, so counts below -2 are taken as -2.
float dense_log(double count);

/// The same for whole counts, most of which it looks up.
class DenseLogTable {
 public:
  static const DenseLogTable& instance();

  float operator()(int32_t count) const {
    const uint32_t place = static_cast<uint32_t>(count) + kBelowZero;
    return place < logs_.size() ? logs_[place] : dense_log(count);
  }

 private:
  static constexpr int kBelowZero = 3;
  DenseLogTable();

  std::array<float, 16'384> logs_{};
};

/// Whether some table has several ids a sample.
bool has_bags(const std::vector<Table>& tables);
std::vector<Table> without_bags(std::vector<Table> tables);
std::vector<int> bag_sizes(const std::vector<Table>& tables);

/// Criteo's columns as tables that any id fits.
std::vector<Table> boundless_tables();

/// These throw the InputError for a sample of a binary file.
[[noreturn]] void refuse_label(std::string_view file, int64_t sample, double label);
[[noreturn]] void refuse_dense(std::string_view file, int64_t sample, int feature);
[[noreturn]] void refuse_id(std::string_view file, int64_t sample, int64_t id, int table,
                            int64_t rows);

}  // namespace mlbench::dlrm
