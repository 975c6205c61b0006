#include "mllog/parser.h"

#include <charconv>
#include <cmath>
#include <limits>

#include "support/text.h"

namespace mlbench::mllog {
namespace {

void append_utf8(char32_t code, std::string& text) {
  const int continuations = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  constexpr unsigned kLeadBits[] = {0x00, 0xc0, 0xe0, 0xf0};
  text += static_cast<char>(kLeadBits[continuations] | code >> (6 * continuations));
  for (int i = continuations - 1; i >= 0; --i) {
    text += static_cast<char>(0x80 | ((code >> (6 * i)) & 0x3f));
  }
}

/// Reads one value of Python's JSON from the front of a text.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  Value value(int depth = 0) {
    constexpr int kDeepest = 64;
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    if (depth > kDeepest) throw BrokenRecord("values are nested over {} deep", kDeepest);
    if (take("\"")) return string();
    if (take("{")) return object(depth);
    if (take("[")) return array(depth);
    if (take("null")) return {};
    if (take("true")) return true;
    if (take("false")) return false;
    if (take("NaN")) return std::numeric_limits<double>::quiet_NaN();
    if (take("Infinity")) return kInfinity;
    if (take("-Infinity")) return -kInfinity;
    return number();
  }

 private:
  bool take(std::string_view token) {
    while (rest_.starts_with(' ') || rest_.starts_with('\t')) rest_.remove_prefix(1);
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  [[noreturn]] void fail(std::string_view expected) const {
    if (rest_.empty()) throw BrokenRecord("the record is cut off");
    throw BrokenRecord("expected {} before '{}'", expected, rest_.substr(0, 20));
  }

  void expect(std::string_view token) {
    if (!take(token)) fail(fmt::format("'{}'", token));
  }

  Object object(int depth) {
    Object members;
    if (take("}")) return members;
    do {
      expect("\"");
      std::string name = string();
      expect(":");
      members.emplace_back(std::move(name), value(depth + 1));
    } while (take(","));
    expect("}");
    return members;
  }

  Array array(int depth) {
    Array items;
    if (take("]")) return items;
    do {
      items.push_back(value(depth + 1));
    } while (take(","));
    expect("]");
    return items;
  }

  std::string string() {
    std::string text;
    while (!rest_.empty()) {
      const char c = rest_.front();
      rest_.remove_prefix(1);
      if (c == '"') return text;
      if (c == '\\') {
        append_utf8(escape(), text);
      } else {
        text += c;
      }
    }
    fail("'\"'");
  }

  char32_t escape() {
    if (!rest_.starts_with('u')) {
      const size_t which =
          rest_.empty() ? rest_.npos : std::string_view("\"\\/bfnrt").find(rest_[0]);
      if (which == rest_.npos) fail("an escape");
      rest_.remove_prefix(1);
      return "\"\\/\b\f\n\r\t"[which];
    }
    rest_.remove_prefix(1);
    const char32_t code = four_hex_digits();
    if (code < 0xd800 || code > 0xdbff || !rest_.starts_with("\\u")) return code;
    rest_.remove_prefix(2);
    return 0x10000 + ((code & 0x3ff) << 10) + (four_hex_digits() & 0x3ff);
  }

  char32_t four_hex_digits() {
    unsigned code = 0;
    const char* digits = rest_.data();
    if (rest_.size() < 4 || std::from_chars(digits, digits + 4, code, 16).ptr != digits + 4) {
      fail("four hex digits");
    }
    rest_.remove_prefix(4);
    return code;
  }

  Value number() {
    const std::string_view digits = rest_.substr(0, rest_.find_first_not_of("0123456789+-.eE"));
    Value parsed;
    if (const auto integer = parse_integer(digits)) {
      parsed = *integer;
    } else if (const auto real = parse_number(digits)) {
      parsed = *real;
    } else {
      fail("a value");
    }
    rest_.remove_prefix(digits.size());
    return parsed;
  }

  std::string_view rest_;
};

}  // namespace

std::optional<Record> parse_line(std::string_view line) {
  const size_t token = line.find(kToken);
  if (token == std::string_view::npos) return std::nullopt;
  const Value fields = Scanner(line.substr(token + kToken.size())).value();
  const std::optional<double> time_ms = fields["time_ms"].number();
  std::optional<std::string> key = fields["key"].text();
  if (!time_ms || !std::isfinite(*time_ms)) throw BrokenRecord("the record has no time_ms");
  if (!key) throw BrokenRecord("the record has no key");
  return Record{*time_ms, std::move(*key), fields["value"], fields["metadata"]};
}

}  // namespace mlbench::mllog
