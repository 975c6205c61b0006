#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/files.h"
#include "workloads/dlrm/model/spec.h"

namespace mlbench::dlrm {

enum class DataFormat { kText, kHugectr, kTorchrec, kSok };

/// What samples are for. Parts are kept in this order.
enum class SplitRole {
  kTrain,
  kEval,
  kLastDay,  ///< As MLPerf has it: the first half evaluates, and the rest is for testing.
  kTest,
};

/// As options and JSON spell them.
std::string_view name_of(DataFormat format);
std::string_view name_of(SplitRole role);
std::optional<DataFormat> format_named(std::string_view name);
std::optional<SplitRole> role_named(std::string_view name);
/// For people: "HugeCTR raw".
std::string_view title_of(DataFormat format);

struct SourcePart {
  Path path;  ///< A text or raw file, the stem of a TorchRec day, or the folder of a SOK split.
  SplitRole role = SplitRole::kTrain;
  int64_t rows = 0;  ///< 0 until they are known.
};

/// Where data lie, and what is known of them before they are read.
struct DataSource {
  DataFormat format = DataFormat::kText;
  std::vector<SourcePart> parts;
  std::vector<Table> tables;  ///< Empty unless a description gives them.
  bool synthetic = false;
  /// Of what `mlbench data` wrote: the seed if it shuffled, and a digest of its options and inputs.
  std::optional<uint32_t> shuffle_seed;
  std::string recipe;
  /// Stands for the text or the seed that gave the ids their meaning. Empty if it is not known.
  std::string numbering;
};

/// The rows for each purpose, which follow one another in this order.
struct SplitSizes {
  int64_t train = 0;
  int64_t eval = 0;
  int64_t test = 0;

  int64_t total() const { return train + eval + test; }
  bool operator==(const SplitSizes&) const = default;
};

SplitSizes split_sizes(const std::vector<SourcePart>& parts);

/// The names that HugeCTR's files and SOK's folders have for the three purposes.
struct SplitNames {
  const char* train;
  const char* eval;
  const char* test;
};
inline constexpr SplitNames kHugectrNames{"train_data.bin", "val_data.bin", "test_data.bin"};
inline constexpr SplitNames kSokNames{"train", "test", "holdout"};

/// `mlbench data` works in this folder within its output's, until all is complete.
inline constexpr const char* kUnfinishedFolder = "unfinished.mlbench";

}  // namespace mlbench::dlrm
