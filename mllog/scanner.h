#pragma once

#include <string>
#include <string_view>

#include "mllog/value.h"
#include "support/error.h"

namespace mlbench::mllog {

class BrokenRecord : public InputError {
 public:
  using InputError::InputError;
};

/// Reads Python's JSON from the front of a text. Throws BrokenRecord where Python would refuse it.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : at_(text.data()), end_(text.data() + text.size()) {}

  Value value();
  /// Checks a value without building it, and returns its text.
  std::string_view skip_value();
  /// A member's name and its colon. The name is valid until the next call.
  std::string_view member_name();

  /// Passes over a punctuation mark, if it is next.
  bool take(char mark);
  void expect(char mark);
  std::string_view rest() const { return {at_, static_cast<size_t>(end_ - at_)}; }

 private:
  // These build what they read only if there is somewhere to put it.
  void read(Value* result, int depth);
  void read_object(Value* result, int depth);
  void read_array(Value* result, int depth);
  void read_number(Value* result);
  bool read_word(std::string_view word);

  std::string_view string();
  char32_t escape();
  char32_t four_hex_digits();
  bool skip_digits();
  void skip_space();
  [[noreturn]] void fail(std::string_view expected) const;

  const char* at_;
  const char* end_;
  std::string unescaped_;
};

}  // namespace mlbench::mllog
