#include "support/kernel_files.h"

#include "support/text.h"

namespace mlbench {

std::string read_text(const Path& file) {
  return std::string(trim(try_read_file(file).value_or("")));
}

std::optional<int64_t> read_integer(const Path& file) { return parse_integer(read_text(file)); }

std::string_view field_in(std::string_view text, std::string_view name) {
  for (const std::string_view line : split(text, '\n')) {
    const size_t colon = line.find(':');
    if (colon != line.npos && trim(line.substr(0, colon)) == name) {
      return trim(line.substr(colon + 1));
    }
  }
  return "";
}

std::optional<int64_t> bytes_in_field(std::string_view text, std::string_view name) {
  const std::optional<int64_t> kibibytes = parse_integer(split(field_in(text, name), ' ').front());
  return kibibytes ? std::optional(*kibibytes * 1024) : std::nullopt;
}

}  // namespace mlbench
