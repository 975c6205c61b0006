#include "harness/report/escape.h"

#include <cctype>

#include "harness/report/table.h"

namespace mlbench::report {
namespace {

std::string as_utf8(std::string_view text) {
  constexpr size_t kLongestCharacter = 4;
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

}  // namespace

std::string html_text(std::string_view text) {
  std::string html = replace_all(as_utf8(printable(text)), "&", "&amp;");
  for (const auto& [mark, entity] :
       {std::pair("<", "&lt;"), {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}}) {
    html = replace_all(html, mark, entity);
  }
  return html;
}

std::string markdown_text(std::string_view text) {
  const std::string line = as_utf8(printable(text));
  const auto in_word = [&](size_t at) {
    return at < line.size() && std::isalnum(static_cast<unsigned char>(line[at])) != 0;
  };
  std::string markdown;
  for (size_t i = 0; i < line.size(); ++i) {
    const bool marks = std::string_view("\\`*[]<>|#~&$").find(line[i]) != line.npos ||
                       (line[i] == '_' && !(in_word(i - 1) && in_word(i + 1)));
    if (marks) markdown += '\\';
    markdown += line[i];
  }
  return markdown;
}

std::string csv_text(std::string_view text) {
  std::string field = as_utf8(text);
  if (field.find_first_of("=+-@\t\r") == 0) field.insert(0, "'");
  if (field.find_first_of(",\"\r\n") == field.npos) return field;
  return '"' + replace_all(field, "\"", "\"\"") + '"';
}

}  // namespace mlbench::report
