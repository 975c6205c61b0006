#pragma once

#include <string>
#include <string_view>

#include "harness/report/run/document.h"

namespace mlbench::report {

/// Where a report goes, and in which format.
struct Output {
  std::string format;  ///< Empty: by the file's extension, else text.
  std::string file;    ///< Empty or "-": standard output.

  /// One of `known`, or "json". Throws InputError for another, or for a format beside `--json`.
  std::string chosen_format(const Strings& known, bool json) const;
  /// Throws InputError if the file cannot be written, and then leaves an earlier one as it was.
  void write(std::string_view report) const;
};

/// `format` is "text", "markdown" or "html".
std::string print(const Document& document, std::string_view format);

}  // namespace mlbench::report
