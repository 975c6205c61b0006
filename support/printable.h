#pragma once

// Text from a log or a user, made fit to be shown.

#include <string>
#include <string_view>

namespace mlbench {

/// On one line, with nothing in it that a terminal would obey.
std::string printable(std::string_view text);

/// At most `bytes` of it, cut between characters and marked as cut.
std::string shortened(std::string_view text, size_t bytes);

/// With U+FFFD for each byte that is no part of a character.
std::string as_utf8(std::string_view text);

}  // namespace mlbench
