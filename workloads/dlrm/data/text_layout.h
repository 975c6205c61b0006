#pragma once

#include <array>

#include "support/text.h"
#include "workloads/dlrm/data/criteo.h"
#include "workloads/dlrm/data/text_fields.h"

namespace mlbench::dlrm {

/// How a file of Criteo text is arranged.
struct TextLayout {
  char separator = '\t';
  int fields = kCriteoWords;
  /// The field that has each word of a record. Any others, such as a row's id, are ignored.
  std::array<int, kCriteoWords> field_of{};
  Strings header;  ///< Empty if there is none.
  /// The titles and the header.
  int64_t preamble_bytes = 0;
  int64_t preamble_lines = 0;

  /// Whether a line ends with a record's fields in their usual order.
  bool ends_with_record() const;
};

/// Judges by the lines with which a file begins. Throws InputError, naming `file`, for a header
/// that has no label.
TextLayout find_text_layout(std::string_view lines, const std::string& file);

}  // namespace mlbench::dlrm
