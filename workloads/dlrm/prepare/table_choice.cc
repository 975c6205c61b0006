#include "workloads/dlrm/prepare/table_choice.h"

#include <fmt/ranges.h>

#include "support/error.h"
#include "workloads/dlrm/data/criteo.h"

namespace mlbench::dlrm::prepare {
namespace {

void check_list(const std::vector<int64_t>& list, size_t tables, const char* option, int64_t most) {
  if (!list.empty() && list.size() != tables) {
    throw InputError("{} has {} numbers, but there are {} tables", option, list.size(), tables);
  }
  for (const int64_t number : list) {
    if (number < 1 || number > most) {
      throw InputError("{} takes numbers from 1 to {}, not {}", option, most, number);
    }
  }
}

}  // namespace

std::vector<Table> TableChoice::applied_to(std::vector<Table> tables) const {
  if (one_hot && !hot.empty()) throw InputError("give --one-hot or --multi-hot, not both");
  if (tables.size() > 1000) throw InputError("there can be at most 1000 tables");
  check_list(rows, tables.size(), "--table-rows", INT32_MAX);
  check_list(hot, tables.size(), "--multi-hot", 1000);
  for (size_t index = 0; index < tables.size(); ++index) {
    Table& table = tables[index];
    if (!rows.empty()) table.rows = rows[index];
    if (most_rows > 0) table.rows = std::min(table.rows, most_rows);
    if (!hot.empty()) table.hot = static_cast<int>(hot[index]);
    if (one_hot) table.hot = 1;
  }
  return tables;
}

std::vector<Table> TableChoice::applied_to_one_hot(std::vector<Table> tables,
                                                   DataFormat format) const {
  const std::vector<Table> official = ModelSpec::mlperf().tables;
  const bool bags = (format == DataFormat::kHugectr || format == DataFormat::kTorchrec) &&
                    tables.size() == official.size();
  for (size_t index = 0; index < tables.size(); ++index) {
    tables[index].hot = bags ? official[index].hot : 1;
  }
  return applied_to(tables);
}

std::vector<Table> TableChoice::outline(const std::vector<Table>& fallback) const {
  const std::vector<Table> tables =
      rows.empty() ? without_bags(fallback) : std::vector<Table>(rows.size());
  return TableChoice{.rows = rows, .hot = hot}.applied_to(tables);
}

std::string TableChoice::describe() const {
  std::string text;
  if (!rows.empty()) text += fmt::format(" --table-rows {}", fmt::join(rows, ","));
  if (!hot.empty()) text += fmt::format(" --multi-hot {}", fmt::join(hot, ","));
  if (one_hot) text += " --one-hot";
  if (most_rows > 0) text += fmt::format(" --max-table-rows {}", most_rows);
  return text;
}

}  // namespace mlbench::dlrm::prepare
