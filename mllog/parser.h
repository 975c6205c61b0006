#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "mllog/record.h"
#include "mllog/scanner.h"

namespace mlbench::mllog {

/// A record that is known to be whole. Few records matter to a reader, so value and metadata stay
/// text, within their line, until they are asked for.
struct RecordView {
  double time_ms = 0;
  std::string key;
  std::string_view value_json;  ///< Empty if the record has none.
  std::string_view metadata_json;
  std::string_view following;  ///< What is left of the line, up to any carriage return.

  Value value() const { return value_json.empty() ? Value() : Scanner(value_json).value(); }
  Value metadata() const {
    return metadata_json.empty() ? Value() : Scanner(metadata_json).value();
  }
};

/// Where the first record of a text starts, or `npos`. The token counts only with a space after it,
/// so a traced `grep :::MLLOG` is no record.
size_t find_record(std::string_view text);

/// Takes the next record, and all before it, off the front of a line. Throws BrokenRecord, with the
/// token taken off, when what follows the token is no record.
std::optional<RecordView> take_record(std::string_view& line);

/// The first record in a line, if it has one.
std::optional<Record> parse_line(std::string_view line);

}  // namespace mlbench::mllog
