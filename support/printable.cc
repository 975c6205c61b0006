#include "support/printable.h"

#include <algorithm>

#include "support/text.h"

namespace mlbench {

std::string printable(std::string_view text) {
  std::string line(text);
  std::replace_if(
      line.begin(), line.end(), [](unsigned char c) { return c < 0x20 || c == 0x7f; }, ' ');
  return line;
}

std::string shortened(std::string_view text, size_t bytes) {
  constexpr std::string_view kMark = "...";
  if (text.size() <= bytes) return std::string(text);
  size_t end = bytes - std::min(bytes, kMark.size());
  while (end > 0 && (text[end] & 0xc0) == 0x80) --end;
  return std::string(text.substr(0, end)).append(kMark);
}

std::string as_utf8(std::string_view text) {
  constexpr size_t kLongestCharacter = 4;
  if (is_utf8(text)) return std::string(text);
  std::string valid;
  while (!text.empty()) {
    size_t size = 1;
    while (size <= kLongestCharacter && !is_utf8(text.substr(0, size))) ++size;
    const bool whole = size <= kLongestCharacter;
    valid += whole ? text.substr(0, size) : "\xef\xbf\xbd";
    text.remove_prefix(whole ? size : 1);
  }
  return valid;
}

}  // namespace mlbench
