#include "workloads/dlrm/data/source.h"

#include <algorithm>
#include <array>

namespace mlbench::dlrm {
namespace {

using Names = std::array<std::string_view, 4>;
constexpr Names kFormats{"text", "hugectr", "torchrec", "sok"};
constexpr Names kTitles{"Criteo text", "HugeCTR raw", "TorchRec NumPy", "SOK split"};
constexpr Names kRoles{"train", "eval", "eval+test", "test"};

template <typename Enum>
std::optional<Enum> find_name(const Names& names, std::string_view name) {
  const auto* found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) return std::nullopt;
  return static_cast<Enum>(found - names.begin());
}

}  // namespace

std::string_view name_of(DataFormat format) { return kFormats.at(static_cast<int>(format)); }
std::string_view name_of(SplitRole role) { return kRoles.at(static_cast<int>(role)); }
std::string_view title_of(DataFormat format) { return kTitles.at(static_cast<int>(format)); }

std::optional<DataFormat> format_named(std::string_view name) {
  return find_name<DataFormat>(kFormats, name);
}

std::optional<SplitRole> role_named(std::string_view name) {
  return find_name<SplitRole>(kRoles, name);
}

SplitSizes split_sizes(const std::vector<SourcePart>& parts) {
  SplitSizes sizes;
  for (const SourcePart& part : parts) {
    if (part.role == SplitRole::kTrain) sizes.train += part.rows;
    if (part.role == SplitRole::kEval) sizes.eval += part.rows;
    if (part.role == SplitRole::kTest) sizes.test += part.rows;
    if (part.role == SplitRole::kLastDay) {
      sizes.eval += part.rows - part.rows / 2;
      sizes.test += part.rows / 2;
    }
  }
  return sizes;
}

}  // namespace mlbench::dlrm
