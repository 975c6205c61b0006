#pragma once

// Each makes any bytes stay text in its format.

#include <optional>
#include <string>
#include <string_view>

#include <fmt/format.h>

namespace mlbench::report {

/// For content, and for attributes in quotes.
std::string html_text(std::string_view text);
std::string xml_text(std::string_view text);
/// On one line, so that it also fits a table's cell.
std::string markdown_text(std::string_view text);
/// A field that no spreadsheet takes for a formula.
std::string csv_text(std::string_view text);

/// With all its digits; empty for none.
template <typename Number>
std::string csv_number(std::optional<Number> number) {
  return number ? fmt::format("{}", *number) : "";
}

}  // namespace mlbench::report
