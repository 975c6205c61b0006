#include "harness/report/table.h"

#include <fmt/core.h>

#include <algorithm>

namespace mlbench {
namespace {

size_t characters_in(std::string_view utf8) {
  return std::count_if(utf8.begin(), utf8.end(), [](char c) { return (c & 0xc0) != 0x80; });
}

}  // namespace

Table::Table(const Strings& headings) : rows_(1) {
  for (const std::string& heading : headings) {
    to_the_right_.push_back(heading.starts_with('>'));
    rows_[0].push_back(heading.substr(to_the_right_.back() ? 1 : 0));
  }
}

void Table::add_row(const Strings& cells) {
  Strings& row = rows_.emplace_back(to_the_right_.size());
  std::transform(cells.begin(), cells.end(), row.begin(), printable);
}

std::string Table::render(std::string_view indent) const {
  std::vector<size_t> widths(to_the_right_.size());
  for (const Strings& row : rows_) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], characters_in(row[i]));
  }
  std::string text;
  for (const Strings& row : rows_) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - characters_in(row[i]), ' ');
      line += (to_the_right_[i] ? padding + row[i] : row[i] + padding) + "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    if (!line.empty()) text += fmt::format("{}{}\n", indent, line);
  }
  return text;
}

std::string cell(std::optional<double> value, int decimals) {
  return value ? fmt::format("{:.{}f}", *value, decimals) : "-";
}

}  // namespace mlbench
