#pragma once

#include <cstdint>
#include <string_view>

#include "mllog/parser.h"
#include "support/files.h"

namespace mlbench::mllog {

/// Is told of what a log holds, in the file's order.
class LogListener {
 public:
  virtual ~LogListener() = default;

  /// What this throws as BrokenRecord comes back as damage.
  virtual void on_record(const RecordView& record, int64_t line) = 0;
  /// `at_end`: the file ends within this line, which may be because it is still being written.
  virtual void on_damage(std::string_view what, int64_t line, bool at_end) = 0;
  /// A line with no record.
  virtual void on_text(std::string_view /*line*/) {}
};

/// Reads a plain or gzipped log in bounded memory. Throws InputError only if it cannot be opened.
void read_log(const Path& log, LogListener& listener);

/// "result_3.txt:17: what"
std::string describe_at(const Path& log, int64_t line, std::string_view what);

}  // namespace mlbench::mllog
