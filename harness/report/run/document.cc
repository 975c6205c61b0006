#include "harness/report/run/document.h"

#include <algorithm>

namespace mlbench::report {

Grid& Grid::tidy() {
  for (ptrdiff_t column = std::ssize(headings) - 1; column >= 0; --column) {
    const bool unused =
        std::ranges::all_of(rows, [&](const Strings& row) { return row[column].empty(); });
    for (Strings& row : rows) {
      if (unused) {
        row.erase(row.begin() + column);
      } else if (row[column].empty() && headings[column].starts_with('>')) {
        row[column] = "-";
      }
    }
    if (unused) headings.erase(headings.begin() + column);
  }
  return *this;
}

bool Section::has_text() const {
  return !paragraphs.empty() || !lines.empty() || !findings.empty() || !grid.rows.empty();
}

}  // namespace mlbench::report
