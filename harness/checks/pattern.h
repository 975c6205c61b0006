#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "support/files.h"

namespace re2 {
class RE2;
}

namespace mlbench::checks {

/// A regular expression whose time is linear in the text. It matches bytes, as logs need not be
/// UTF-8.
class Pattern {
 public:
  /// Throws InputError, saying what is wrong with it.
  explicit Pattern(const std::string& text);

  const std::string& text() const;
  int groups() const;
  const re2::RE2& compiled() const { return *compiled_; }

 private:
  std::shared_ptr<const re2::RE2> compiled_;
};

/// Valid while it is being told of.
struct Match {
  int64_t line_number = 0;
  std::string_view line;  ///< Or a piece of a very long one.
  std::string_view whole;
  std::string_view group;  ///< The first, if it was asked for.

  /// The line, or as much of it around the match as one would read.
  std::string excerpt() const;
};

struct Search {
  Pattern pattern;
  bool wants_group = false;
  /// Is told of each line that matches, until it returns false.
  std::function<bool(const Match&)> on_match;
};

/// Reads a log once for all the searches, in bounded memory. Throws InputError if it is unreadable.
void search_log(const Path& log, const std::vector<Search>& searches);

}  // namespace mlbench::checks
