#include "mllog/scanner.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstdlib>
#include <cstring>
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

bool is_control(char c) { return static_cast<unsigned char>(c) < 0x20; }

/// The first quote, backslash or control character. Most of a record is strings, so this looks at
/// eight bytes at a time.
const char* end_of_plain_text(const char* at, const char* end) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  const auto below = [](uint64_t word, uint64_t limit) {
    return (word - kOnes * limit) & ~word & kOnes * 0x80;
  };
  for (uint64_t word = 0; std::endian::native == std::endian::little && end - at >= 8; at += 8) {
    std::memcpy(&word, at, 8);
    const uint64_t found =
        below(word ^ kOnes * '"', 1) | below(word ^ kOnes * '\\', 1) | below(word, 0x20);
    if (found != 0) return at + std::countr_zero(found) / 8;
  }
  return std::find_if(at, end, [](char c) { return c == '"' || c == '\\' || is_control(c); });
}

}  // namespace

Value Scanner::value() {
  Value result;
  read(&result, 0);
  return result;
}

std::string_view Scanner::skip_value() {
  skip_space();
  const char* begin = at_;
  read(nullptr, 0);
  return {begin, static_cast<size_t>(at_ - begin)};
}

std::string_view Scanner::member_name() {
  expect('"');
  const std::string_view name = string();
  expect(':');
  return name;
}

bool Scanner::take(char mark) {
  skip_space();
  if (at_ == end_ || *at_ != mark) return false;
  ++at_;
  return true;
}

void Scanner::expect(char mark) {
  if (!take(mark)) fail(std::string{'\'', mark, '\''});
}

void Scanner::read(Value* result, int depth) {
  constexpr int kDeepest = 64;
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (depth > kDeepest) throw BrokenRecord("values are nested over {} deep", kDeepest);
  const auto store = [&](auto value) {
    if (result != nullptr) *result = value;
  };
  if (take('"')) {
    const std::string_view text = string();
    if (result != nullptr) *result = std::string(text);
    return;
  }
  if (take('{')) return read_object(result, depth);
  if (take('[')) return read_array(result, depth);
  if (read_word("null")) return;
  if (read_word("true")) return store(true);
  if (read_word("false")) return store(false);
  if (read_word("NaN")) return store(std::numeric_limits<double>::quiet_NaN());
  if (read_word("Infinity")) return store(kInfinity);
  if (read_word("-Infinity")) return store(-kInfinity);
  read_number(result);
}

void Scanner::read_object(Value* result, int depth) {
  Object members;
  if (!take('}')) {
    do {
      const std::string_view name = member_name();
      read(result != nullptr ? &members.emplace_back(name, Value()).second : nullptr, depth + 1);
    } while (take(','));
    expect('}');
  }
  if (result != nullptr) *result = std::move(members);
}

void Scanner::read_array(Value* result, int depth) {
  Array items;
  if (!take(']')) {
    do {
      read(result != nullptr ? &items.emplace_back() : nullptr, depth + 1);
    } while (take(','));
    expect(']');
  }
  if (result != nullptr) *result = std::move(items);
}

void Scanner::read_number(Value* result) {
  const char* begin = at_;
  read_word("-");
  if (!read_word("0") && !skip_digits()) fail("a value");
  if (read_word(".") && !skip_digits()) fail("a digit");
  if (read_word("e") || read_word("E")) {
    if (!read_word("-")) read_word("+");
    if (!skip_digits()) fail("a digit");
  }
  if (result == nullptr) return;
  const std::string_view digits(begin, at_ - begin);
  if (const auto integer = parse_integer(digits)) {
    *result = *integer;
  } else if (const auto real = parse_number(digits)) {
    *result = *real;
  } else {
    *result = std::strtod(std::string(digits).c_str(), nullptr);  // Out of range: 0 or infinite.
  }
}

bool Scanner::read_word(std::string_view word) {
  if (at_ == end_ || *at_ != word[0] || !rest().starts_with(word)) return false;
  at_ += word.size();
  return true;
}

std::string_view Scanner::string() {
  const char* begin = at_;
  at_ = end_of_plain_text(at_, end_);
  if (read_word("\"")) return {begin, static_cast<size_t>(at_ - 1 - begin)};
  unescaped_.assign(begin, at_);
  while (!read_word("\"")) {
    if (!read_word("\\")) fail("'\"'");
    append_utf8(escape(), unescaped_);
    begin = at_;
    at_ = end_of_plain_text(at_, end_);
    unescaped_.append(begin, at_);
  }
  return unescaped_;
}

char32_t Scanner::escape() {
  if (!read_word("u")) {
    constexpr std::string_view kLetters = "\"\\/bfnrt";
    const size_t which = at_ == end_ ? kLetters.npos : kLetters.find(*at_);
    if (which == kLetters.npos) fail("an escape");
    ++at_;
    return "\"\\/\b\f\n\r\t"[which];
  }
  const char32_t code = four_hex_digits();
  if (code < 0xd800 || code > 0xdbff || !read_word("\\u")) return code;
  return 0x10000 + ((code & 0x3ff) << 10) + (four_hex_digits() & 0x3ff);
}

char32_t Scanner::four_hex_digits() {
  unsigned code = 0;
  if (end_ - at_ < 4 || std::from_chars(at_, at_ + 4, code, 16).ptr != at_ + 4) {
    fail("four hex digits");
  }
  at_ += 4;
  return code;
}

bool Scanner::skip_digits() {
  const char* begin = at_;
  while (at_ != end_ && *at_ >= '0' && *at_ <= '9') ++at_;
  return at_ != begin;
}

void Scanner::skip_space() {
  while (at_ != end_ && (*at_ == ' ' || *at_ == '\t' || *at_ == '\n' || *at_ == '\r')) ++at_;
}

void Scanner::fail(std::string_view expected) const {
  // A NUL would also end the message.
  const std::string_view next = rest().substr(0, 20);
  const std::string_view shown(at_, std::find_if(next.begin(), next.end(), is_control) - at_);
  if (shown.empty()) throw BrokenRecord("the record is cut off");
  throw BrokenRecord("expected {} before '{}'", expected, shown);
}

}  // namespace mlbench::mllog
