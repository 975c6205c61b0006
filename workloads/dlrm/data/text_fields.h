#pragma once

// The fields of Criteo text, in all the ways that programs and people write them.

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace mlbench::dlrm {

using TextFields = std::vector<std::string_view>;

/// Removes the first line from `text`, with its LF, CRLF or CR, and returns it without.
std::string_view take_line(std::string_view& text);

/// A tab, semicolon, comma or bar, whichever the line has most of.
char separator_of(std::string_view line);

/// Without their quotes and padding. None for a line that is a comment, or has only empty fields.
TextFields split_fields(std::string_view line);

/// These give nothing for text that is no such value. A missing count or id is 0.
std::optional<int32_t> label_value(std::string_view field);
std::optional<double> count_value(std::string_view field);
std::optional<uint32_t> id_value(std::string_view field);

}  // namespace mlbench::dlrm
