#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/printable.h"
#include "support/text.h"

namespace mlbench {

/// Text in aligned columns.
class Table {
 public:
  /// A heading that starts with '>' aligns its column to the right. Empty headings are not shown.
  explicit Table(const Strings& headings);

  void add_row(const Strings& cells);
  bool empty() const { return rows_.size() == 1; }
  std::string render(std::string_view indent = "") const;

 private:
  std::vector<bool> to_the_right_;
  std::vector<Strings> rows_;
};

/// A number with fixed decimals, or "-" for none.
std::string cell(std::optional<double> value, int decimals);

}  // namespace mlbench
