#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace mlbench {

/// Recognises in a YAML text the slips that people make, which yaml-cpp reports tersely or not at
/// all. Lines and columns count from 0, as in its marks.
class YamlSlips {
 public:
  explicit YamlSlips(std::string_view text);
  YamlSlips(const YamlSlips&) = delete;
  YamlSlips& operator=(const YamlSlips&) = delete;

  /// The likely cause of yaml-cpp's `complaint` about a line, or nothing.
  std::string cause_of(std::string_view complaint, int line) const;

  /// Whether the value at this place starts with a tag of the user's own, as "! grep" does.
  bool is_tag_at(int line, int column) const;

  /// Whether the key at this place is the tail of the value before it, as in "{gpus: 0,1}".
  bool is_tail_at(int line, int column, std::string_view key) const;

  /// What is wrong with text that was meant as "key: value", or nothing.
  static std::string_view in_pair(std::string_view text);

 private:
  std::string_view line_at(int index) const;
  std::string unclosed_quote() const;

  std::string text_;
  std::vector<std::string_view> lines_;
};

}  // namespace mlbench
