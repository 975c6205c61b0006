#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "support/text.h"

namespace mlbench::mllog {

/// Tells what Open MPI says from what a program says. It puts its notices between two rules. Some
/// give the only cause there is, but most just say that a rank has failed, after the rank's own
/// last words.
class MpiNotices {
 public:
  /// Returns whether the line, which has no space around it, is Open MPI's.
  bool take(std::string_view line) {
    if (line.size() == kRuleLength && line.find_first_not_of('-') == line.npos) {
      if (inside_ && cause_.empty() && !is_routine(prose_)) cause_ = gist();
      inside_ = !inside_;
      lines_ = 0;
      prose_.clear();
      details_.clear();
      last_line_.clear();
      return true;
    }
    if (inside_ && ++lines_ > kMostLines) inside_ = false;  // It was a rule of the program's own.
    if (inside_) {
      add(line);
      last_line_ = line;
    } else if (has_prefix(line) && (in_report_ || starts_report(line))) {
      in_report_ = true;
      if (cause_.empty() && !is_routine(line)) cause_ = line;
    } else {
      return line.ends_with("total processes failed to start");
    }
    return true;
  }

  /// The program has gone on, so the notices so far were only warnings.
  void forget() {
    cause_.clear();
    inside_ = false;
    in_report_ = false;
  }

  /// The first notice since then that has something to tell; else empty. A rule that is never
  /// closed was the program's own, and gives the last line after it.
  std::string cause() const { return inside_ && cause_.empty() ? last_line_ : cause_; }

 private:
  static constexpr size_t kRuleLength = 74;
  static constexpr int kMostLines = 40;

  static bool is_routine(std::string_view text) {
    constexpr std::string_view kPhrases[] = {"Primary job  terminated normally",
                                             "detected that one or more processes exited",
                                             "MPI_ABORT was invoked",
                                             "sent help message",
                                             "_base_help_aggregate",
                                             "util/show_help.c",
                                             "*** Process received signal ***"};
    return std::ranges::any_of(kPhrases,
                               [&](auto phrase) { return text.find(phrase) != text.npos; });
  }

  static bool starts_report(std::string_view line) {
    constexpr std::string_view kMarks[] = {"] *** ", "ORTE_ERROR_LOG", "PMIX ERROR", "OPAL ERROR",
                                           "PRTE ERROR"};
    return is_routine(line) ||
           std::ranges::any_of(kMarks, [&](auto mark) { return line.find(mark) != line.npos; });
  }

  /// "[n1:04711] ", with which its error handlers start each line. So may a program: "[step:10000]
  /// ".
  static bool has_prefix(std::string_view line) {
    constexpr size_t kLeastDigits = 5;
    if (!line.starts_with('[')) return false;
    const auto parts = split(line.substr(1, line.find("] ") - 1), ':');
    return parts.size() == 2 && parts[1].size() >= kLeastDigits && parse_integer(parts[1]);
  }

  /// After the prose may come lines such as "Executable: ./train".
  void add(std::string_view line) {
    constexpr size_t kLongestLabel = 20;
    const size_t colon = line.find(": ");
    if (!prose_.empty() && colon <= kLongestLabel) {
      details_.push_back(
          std::string(line.substr(0, colon + 2)).append(trim(line.substr(colon + 1))));
    } else if (details_.empty()) {
      prose_.append(line).append(" ");
    }
  }

  /// The first sentence, and the details.
  std::string gist() const {
    const std::string sentence =
        prose_.substr(0, std::min(prose_.find(". "), prose_.find_last_not_of(": ") + 1));
    return details_.empty() ? sentence : sentence + " (" + join(details_, ", ") + ')';
  }

  bool inside_ = false;
  bool in_report_ = false;  ///< One of its error handlers has begun to write.
  int lines_ = 0;
  std::string prose_;
  Strings details_;
  std::string last_line_;
  std::string cause_;
};

}  // namespace mlbench::mllog
