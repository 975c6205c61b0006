#include "harness/config/origin.h"

#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace mlbench {

std::string Origin::describe() const {
  return in_file() ? fmt::format("{}:{}", source, line) : source;
}

void fail_at(const Origin& origin, std::string_view message) {
  constexpr size_t kWidestExcerpt = 200;
  if (!origin.in_file()) throw InputError("{}: {}", origin.source, message);

  std::string excerpt;
  const std::string text = try_read_file(origin.source).value_or("");
  const auto lines = split(text, '\n');
  if (static_cast<size_t>(origin.line) <= lines.size()) {
    const std::string line = replace_all(lines[origin.line - 1], "\r", "");
    if (!trim(line).empty() && line.size() <= kWidestExcerpt && line.find('\0') == line.npos) {
      excerpt = fmt::format("\n  {}\n  {:>{}}", line, '^', origin.column);
    }
  }
  throw InputError("{}:{}: {}{}", origin.describe(), origin.column, message, excerpt);
}

}  // namespace mlbench
