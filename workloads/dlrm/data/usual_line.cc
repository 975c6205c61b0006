// A field's length cannot be predicted, so nothing here branches on one. Finding where the next field
// starts takes only a few instructions, as each field must wait for that. Checking and decoding come
// after, on eight characters at a time as one word, or on all the ids at once.

#include "workloads/dlrm/data/usual_line.h"

#include <bit>
#include <cstring>

namespace mlbench::dlrm {
namespace {

constexpr uint64_t each_byte(uint8_t byte) { return uint64_t{0x0101010101010101} * byte; }

uint64_t eight_characters(const char* text) {
  uint64_t word = 0;
  std::memcpy(&word, text, sizeof word);
  return word;
}

/// The characters before the first separator, or 7 if there is none.
int field_length(uint64_t word, char separator) {
  word ^= each_byte(separator);
  return std::countr_zero(((word - each_byte(1)) & ~word & each_byte(0x80)) | uint64_t{1} << 63) / 8;
}

/// Of a word's first `length` characters: digits, perhaps with a sign before and ".0" after.
int32_t decode_count(uint64_t word, int length, uint64_t& faults) {
  const int sign = static_cast<int>((word & 0xff) == '-');
  word = (word ^ each_byte('0')) << 8 << (56 - 8 * length);  // Digits' values, after leading zeros.
  if (word >> 48 == ('.' ^ '0')) {
    word <<= 16;
    length -= 2;
  }
  word ^= static_cast<uint64_t>(sign) * ('-' ^ '0') << ((64 - 8 * length) & 63);
  faults |= ((word + each_byte(0x80 - 10)) | word) & each_byte(0x80);
  faults |= static_cast<uint64_t>(sign & static_cast<int>(length == 1));
  word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
  word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
  const auto value = static_cast<uint32_t>(word * 10'000 + (word >> 32));
  return static_cast<int32_t>((value ^ -sign) + sign);
}

/// In loops that the compiler vectorises. Returns whether all are hex digits.
bool decode_ids(const std::array<uint64_t, kIdColumns>& words, std::array<uint32_t, kIdColumns>& ids) {
  auto digits = std::bit_cast<std::array<uint8_t, kIdColumns * kIdDigits>>(words);
  uint8_t all_hex = 0xff;
  for (uint8_t& digit : digits) {
    const uint8_t decimal = static_cast<uint8_t>(digit - '0') < 10 ? 0xff : 0;
    const uint8_t letter = static_cast<uint8_t>((digit | 0x20) - 'a') < 6 ? 0xff : 0;
    all_hex &= decimal | letter;
    digit = (digit & 0x0f) + (letter & 9);
  }
  const auto pairs = std::bit_cast<std::array<uint16_t, kIdColumns * kIdDigits / 2>>(digits);
  std::array<uint8_t, pairs.size()> bytes;
  for (size_t i = 0; i < pairs.size(); ++i) bytes[i] = pairs[i] << 4 | pairs[i] >> 8;
  ids = std::bit_cast<std::array<uint32_t, kIdColumns>>(bytes);
  for (uint32_t& id : ids) id = __builtin_bswap32(id);
  return all_hex != 0;
}

}  // namespace

const char* parse_usual_line(const char* text, char separator, UsualLine& line) {
  line.label = *text++ - '0';
  uint64_t faults = line.label & ~1;
  for (int32_t& count : line.counts) {
    faults |= *text++ ^ separator;
    const uint64_t word = eight_characters(text);
    const int length = field_length(word, separator);
    text += length;
    count = decode_count(word, length, faults);
  }

  std::array<uint64_t, kIdColumns> words;
  for (uint64_t& word : words) {
    faults |= *text++ ^ separator;
    const bool last = &word == &words.back();
    const uint64_t present = -static_cast<uint64_t>(last ? *text > '\r' : *text != separator);
    word = ((eight_characters(text) ^ each_byte('0')) & present) ^ each_byte('0');
    text += present & kIdDigits;
  }
  if (!decode_ids(words, line.ids) || faults != 0 || (*text != '\n' && *text != '\r')) return nullptr;
  return text + (text[0] == '\r' && text[1] == '\n' ? 2 : 1);
}

}  // namespace mlbench::dlrm
