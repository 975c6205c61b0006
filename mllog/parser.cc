#include "mllog/parser.h"

#include <cmath>

#include "support/text.h"

namespace mlbench::mllog {
namespace {

constexpr std::string_view kStart = ":::MLLOG ";
static_assert(kStart.starts_with(kToken));

/// Times are later rounded to 64-bit integers.
bool is_a_time(double time_ms) { return std::abs(time_ms) < 1e18; }

RecordView read_fields(Scanner& scanner) {
  RecordView record;
  std::optional<double> time_ms;
  std::optional<std::string> key;
  scanner.expect('{');
  do {
    const std::string_view name = scanner.member_name();
    if (name == "time_ms") {
      const Value time = scanner.value();
      time_ms = time.number() ? time.number() : parse_number(time.text().value_or(""));
    } else if (name == "key") {
      key = scanner.value().text();
    } else if (name == "value") {
      record.value_json = scanner.skip_value();
    } else if (name == "metadata") {
      record.metadata_json = scanner.skip_value();
    } else {
      scanner.skip_value();
    }
  } while (scanner.take(','));
  scanner.expect('}');
  if (!time_ms || !is_a_time(*time_ms)) throw BrokenRecord("the record has no time_ms");
  if (!key) throw BrokenRecord("the record has no key");
  record.time_ms = *time_ms;
  record.key = std::move(*key);
  return record;
}

}  // namespace

size_t find_record(std::string_view text) {
  // Logs are full of colons, and have few of this letter.
  constexpr size_t kRare = kStart.find('G');
  for (size_t at = kRare; (at = text.find(kStart[kRare], at)) != text.npos; ++at) {
    if (text.substr(at - kRare).starts_with(kStart)) return at - kRare;
  }
  return text.npos;
}

std::optional<RecordView> take_record(std::string_view& line) {
  const size_t start = find_record(line);
  if (start == line.npos) return std::nullopt;
  line.remove_prefix(start + kStart.size());
  Scanner scanner(line.substr(0, line.find('\r')));
  RecordView record = read_fields(scanner);
  record.following = scanner.rest();
  line.remove_prefix(record.following.data() - line.data());
  return record;
}

std::optional<Record> parse_line(std::string_view line) {
  const std::optional<RecordView> view = take_record(line);
  if (!view) return std::nullopt;
  return Record{view->time_ms, view->key, view->value(), view->metadata()};
}

}  // namespace mlbench::mllog
