#include "mllog/reader.h"

#include "support/line_reader.h"

namespace mlbench::mllog {
namespace {

/// Progress bars and NUL blocks make lines that come in pieces. This hands back the end of a piece,
/// where a record may be cut in two.
std::string_view without_last_record(std::string_view piece, LineReader& reader) {
  size_t cut = piece.size() - kToken.size();
  const size_t last = piece.rfind(kToken);
  if (last != piece.npos && last > 0) cut = last;
  reader.resume_at(piece.data() + cut);
  return piece.substr(0, cut);
}

void read_line(std::string_view line, const LineReader& reader, LogListener& listener) {
  for (bool first = true;; first = false) {
    try {
      const std::optional<RecordView> record = take_record(line);
      if (!record && first) listener.on_text(line);
      if (!record) return;
      listener.on_record(*record, reader.line_number());
    } catch (const BrokenRecord& broken) {
      listener.on_damage(broken.what(), reader.line_number(), !reader.line_ended());
    }
  }
}

}  // namespace

void read_log(const Path& log, LogListener& listener) {
  LineReader reader(log);
  while (true) {
    std::optional<std::string_view> line;
    try {
      line = reader.next();
    } catch (const InputError& error) {
      const std::string_view message = error.what();
      listener.on_damage(message.substr(message.rfind(": ") + 2), reader.line_number() + 1, false);
    }
    if (!line) return;
    // One short of the limit is a piece that ended with a carriage return.
    const bool more = !reader.line_ended() && line->size() + 1 >= LineReader::kLongestLine;
    read_line(more ? without_last_record(*line, reader) : *line, reader, listener);
  }
}

std::string describe_at(const Path& log, int64_t line, std::string_view what) {
  return fmt::format("{}:{}: {}", log.filename().string(), line, what);
}

}  // namespace mlbench::mllog
