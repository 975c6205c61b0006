#include "mllog/writer.h"

#include <fmt/core.h>

#include <cmath>

#include "support/clock.h"

namespace mlbench::mllog {

std::string format_line(EventType type, const Record& record) {
  constexpr const char* kTypeNames[] = {"POINT_IN_TIME", "INTERVAL_START", "INTERVAL_END"};
  const Value fields = Object{{"namespace", ""},
                              {"time_ms", std::llround(record.time_ms)},
                              {"event_type", kTypeNames[static_cast<int>(type)]},
                              {"key", record.key},
                              {"value", record.value},
                              {"metadata", record.metadata}};
  return fmt::format("{} {}\n", kToken, fields.to_json());
}

void Writer::event(std::string_view key, Value value, Object metadata, Caller caller) const {
  write(EventType::kPoint, key, std::move(value), std::move(metadata), caller);
}

void Writer::start(std::string_view key, Object metadata, Caller caller) const {
  write(EventType::kIntervalStart, key, {}, std::move(metadata), caller);
}

void Writer::stop(std::string_view key, Object metadata, Caller caller) const {
  write(EventType::kIntervalEnd, key, {}, std::move(metadata), caller);
}

void Writer::comment(std::string_view text) const { put(fmt::format("{}\n", text)); }

void Writer::write(EventType type, std::string_view key, Value value, Object metadata,
                   Caller caller) const {
  metadata.emplace_back("file", std::string(caller.file.substr(caller.file.rfind('/') + 1)));
  metadata.emplace_back("lineno", caller.line);
  const auto time_ms = static_cast<double>(now_ms());
  put(format_line(type, {time_ms, std::string(key), std::move(value), std::move(metadata)}));
}

void Writer::put(const std::string& line) const {
  if (stream_ == nullptr) return;
  std::fwrite(line.data(), 1, line.size(), stream_);
  std::fflush(stream_);
}

}  // namespace mlbench::mllog
