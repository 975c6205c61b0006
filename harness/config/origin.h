#pragma once

#include <string>
#include <string_view>

namespace mlbench {

/// Where a value came from: a place in a file, or something like "default" or "--set".
struct Origin {
  std::string source;
  int line = 0;  ///< From 1; 0 when the source is no file.
  int column = 0;

  bool in_file() const { return line > 0; }
  /// "file:line", or the source alone.
  std::string describe() const;
};

/// The source of a seed that nobody chose.
inline constexpr const char* kRandomOrigin = "random";

/// Throws InputError with the place, the message and, for a file, its line over a caret.
[[noreturn]] void fail_at(const Origin& origin, std::string_view message);

}  // namespace mlbench
