// A line in the usual form takes a fast path that treats eight characters at a time as one word and
// has no branch on a field's length, which could not be predicted. Whatever that path is not sure
// of goes to the plain one, which alone refuses anything.

#include "workloads/dlrm/data/text_parser.h"

#include <algorithm>
#include <bit>
#include <cctype>
#include <cmath>
#include <cstring>

#include "support/error.h"

namespace mlbench::dlrm {
namespace {

constexpr size_t kIdDigits = 8;

constexpr uint64_t each_byte(uint8_t byte) { return uint64_t{0x0101010101010101} * byte; }

uint64_t eight_characters(const char* text) {
  uint64_t word = 0;
  std::memcpy(&word, text, sizeof word);
  return word;
}

/// The top bit of each byte that is from `low` to `high`.
uint64_t bytes_within(uint64_t word, char low, char high) {
  const uint64_t ascii = word & each_byte(0x7f);
  return (ascii + each_byte(0x80 - low)) & ~(ascii + each_byte(0x7f - high)) & ~word & each_byte(0x80);
}

/// Takes a sign and up to 7 digits. Of a longer number, it leaves a digit behind.
int32_t take_count(const char*& text) {
  const bool negative = text[0] == '-' && text[1] >= '0' && text[1] <= '9';
  text += static_cast<int>(negative);
  uint64_t word = eight_characters(text);
  const uint64_t others = bytes_within(word, '0', '9') ^ each_byte(0x80);
  const int digits = std::countr_zero(others | uint64_t{1} << 63) / 8;
  text += digits;
  word = word << 8 << (56 - 8 * digits) & each_byte(0x0f);
  word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
  word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
  const auto value = static_cast<int32_t>(word * 10'000 + (word >> 32));
  return negative ? -value : value;
}

/// Takes 8 hex digits if they are there, and otherwise nothing, which is the id 0.
uint32_t take_id(const char*& text) {
  uint64_t word = eight_characters(text);
  const uint64_t letters = bytes_within(word | each_byte(0x20), 'a', 'f');
  const bool present = (bytes_within(word, '0', '9') | letters) == each_byte(0x80);
  text += present ? kIdDigits : 0;
  word = (word & each_byte(0x0f)) + (letters >> 7) * 9;
  word = (word << 4 | word >> 8) & 0x00ff00ff00ff00ff;
  word = (word << 8 | word >> 16) & 0x0000ffff0000ffff;
  return static_cast<uint32_t>(word << 16 | word >> 32) & -static_cast<uint32_t>(present);
}

/// Returns null unless the line starts with so many fields of digits.
const char* skip_numbers(const char* text, int fields, char separator) {
  for (int field = 0; field < fields; ++field) {
    while (*text >= '0' && *text <= '9') ++text;
    if (*text++ != separator) return nullptr;
  }
  return text;
}

bool is_hex_digit(unsigned char c) { return std::isxdigit(c) != 0; }

bool repeats_header(const TextFields& fields, const Strings& header) {
  return !header.empty() && fields.size() >= header.size() &&
         std::equal(header.begin(), header.end(), fields.begin());
}

}  // namespace

void ParsedText::parse(const TextBlock& block, const TextLayout& layout) {
  std::string_view text = block.lines();
  reserve(text.size() / kCriteoWords + 1);
  rows_ = 0;
  lines_ = 0;
  fault_.clear();
  const bool usual = layout.ends_with_record();
  const int leading = layout.fields - kCriteoWords;
  for (; !text.empty(); ++lines_) {
    const char* next = usual ? skip_numbers(text.data(), leading, layout.separator) : nullptr;
    if (next != nullptr) next = parse_usual(next, layout.separator);
    if (next != nullptr) {
      text.remove_prefix(next - text.data());
      continue;
    }
    try {
      const std::string_view line = take_line(text);
      parse_any(line, layout, text.empty() && block.lacked_line_end());
    } catch (const InputError& error) {
      fault_ = error.what();
      return;
    }
  }
}

void ParsedText::check(const Path& file, int64_t lines_before) const {
  if (!fault_.empty()) throw InputError("{}:{}: {}", file.string(), lines_before + lines_ + 1, fault_);
}

/// The arrays are not initialised, so only the part that a block fills takes memory.
void ParsedText::reserve(size_t rows) {
  if (rows <= capacity_) return;
  capacity_ = rows + rows / 8;
  fronts_ = std::make_unique_for_overwrite<int32_t[]>(capacity_ * kFirstIdWord);
  ids_ = std::make_unique_for_overwrite<uint32_t[]>(capacity_ * kIdColumns);
}

/// Returns the next line, or null if this one is not in the usual form.
const char* ParsedText::parse_usual(const char* line, char separator) {
  if (*line != '0' && *line != '1') return nullptr;
  int32_t* front = fronts_.get() + static_cast<size_t>(rows_) * kFirstIdWord;
  front[0] = *line++ - '0';
  for (int word = 1; word < kFirstIdWord; ++word) {
    if (*line++ != separator) return nullptr;
    front[word] = take_count(line);
    if (line[0] == '.' && line[1] == '0') line += 2;
  }
  uint32_t* id = ids_.get() + rows_;
  for (size_t column = 0; column < kIdColumns; ++column) {
    if (*line++ != separator) return nullptr;
    id[column * capacity_] = take_id(line);
  }
  if (*line != '\n' && *line != '\r') return nullptr;
  if (dense_ == DenseForm::kLogs) {
    for (int word = 1; word < kFirstIdWord; ++word) {
      front[word] = std::bit_cast<int32_t>(log_of_(front[word]));
    }
  }
  ++rows_;
  return line + (line[0] == '\r' && line[1] == '\n' ? 2 : 1);
}

void ParsedText::parse_any(std::string_view line, const TextLayout& layout, bool lacked_line_end) {
  TextFields fields = split_fields(line);
  if (fields.empty() || repeats_header(fields, layout.header)) return;
  while (std::ssize(fields) > layout.fields && fields.back().empty()) fields.pop_back();
  if (std::ssize(fields) != layout.fields) {
    const bool unlabelled = std::ssize(fields) == layout.fields - 1 && id_value(fields.back());
    throw InputError("{} where {} has {}: {}a label, 13 integers and 26 hex ids{}",
                     count_of(std::ssize(fields), "field"),
                     layout.fields == kCriteoWords ? "Criteo text" : "this file", layout.fields,
                     layout.fields == kCriteoWords ? "" : "its own columns, ",
                     lacked_line_end ? "; the file is cut off"
                     : unlabelled    ? "; are the labels missing?"
                                     : "");
  }
  if (lacked_line_end && layout.field_of.back() == layout.fields - 1 &&
      fields.back().size() < kIdDigits && !fields.back().empty() &&
      std::all_of(fields.back().begin(), fields.back().end(), is_hex_digit)) {
    throw InputError("the file is cut off within its last id");
  }

  int32_t* front = fronts_.get() + static_cast<size_t>(rows_) * kFirstIdWord;
  const std::string_view label = fields[layout.field_of[0]];
  if (label.empty()) throw InputError("the label is missing");
  front[0] = label_value(label).value_or(-1);
  if (front[0] < 0) throw InputError("the label is '{:.20}', not 0 or 1", label);
  for (int word = 1; word < kCriteoWords; ++word) {
    const int field = layout.field_of.at(word);
    if (word < kFirstIdWord) {
      front[word] = dense_word(fields[field], field);
    } else if (const std::optional<uint32_t> id = id_value(fields[field])) {
      ids_[(word - kFirstIdWord) * capacity_ + rows_] = *id;
    } else {
      throw InputError("field {} is '{:.20}', not a hex id of up to 8 digits", field + 1,
                       fields[field]);
    }
  }
  ++rows_;
}

int32_t ParsedText::dense_word(std::string_view text, int field) const {
  const std::optional<double> count = count_value(text);
  if (!count) throw InputError("field {} is '{:.20}', not a number", field + 1, text);
  if (dense_ == DenseForm::kLogs) return std::bit_cast<int32_t>(dense_log(*count));
  if (*count != std::trunc(*count) || std::abs(*count) > INT32_MAX) {
    throw InputError("field {} is '{:.20}', but HugeCTR's one-hot records hold 32-bit integers",
                     field + 1, text);
  }
  return static_cast<int32_t>(*count);
}

}  // namespace mlbench::dlrm
