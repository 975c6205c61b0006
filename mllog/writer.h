#pragma once

#include <cstdio>
#include <string>
#include <string_view>

#include "mllog/record.h"

namespace mlbench::mllog {

enum class EventType { kPoint, kIntervalStart, kIntervalEnd };

/// A record as a line of a log, with its line feed.
std::string format_line(EventType type, const Record& record);

/// The place in the source that logs a record, by which MLPerf's checker tells seeds apart. Clang
/// before 15 cannot compile GCC's `std::source_location`.
struct Caller {
  Caller(const char* its_file = __builtin_FILE(), int its_line = __builtin_LINE())
      : file(its_file), line(its_line) {}

  std::string_view file;
  int line;
};

/// Writes records stamped with the current time, each at once and in one piece.
class Writer {
 public:
  /// With a null stream nothing is written, which suits all ranks but the first.
  explicit Writer(std::FILE* stream) : stream_(stream) {}

  void event(std::string_view key, Value value, Object metadata = {},
             Caller caller = Caller()) const;
  void start(std::string_view key, Object metadata = {}, Caller caller = Caller()) const;
  void stop(std::string_view key, Object metadata = {}, Caller caller = Caller()) const;
  /// A line for people to read.
  void comment(std::string_view text) const;

 private:
  void write(EventType type, std::string_view key, Value value, Object metadata,
             Caller caller) const;
  void put(const std::string& line) const;

  std::FILE* stream_;
};

}  // namespace mlbench::mllog
