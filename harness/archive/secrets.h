#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "support/process.h"

namespace mlbench::archiving {

/// Overwrites secrets with as many '*', which keeps a file's size and leaves JSON valid.
class SecretMask {
 public:
  /// No secret is longer, with its name. Whoever masks a file in parts overlaps them by this.
  static constexpr size_t kLongestSecret = size_t{16} << 10;

  /// Values that are learnt are also masked where no name gives them away.
  void learn_from(const Environment& environment);
  void learn_from(std::string_view text);

  /// Returns how many it masked. A learnt value that might be one of our JSON's own words is left
  /// there, unless it is named.
  int64_t apply(std::string& text, bool is_json) const;

 private:
  void learn(std::string_view value);

  std::set<std::string> values_;
};

}  // namespace mlbench::archiving
