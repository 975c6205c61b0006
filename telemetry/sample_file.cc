#include "telemetry/sample_file.h"

#include "support/json.h"
#include "support/line_reader.h"
#include "support/text.h"

namespace mlbench::telemetry {

namespace {

constexpr int kFormat = 1;

Json encode(const SampleHeader& header) {
  Json series = Json::array();
  for (const Series& one : header.series) {
    series.push_back({{"name", one.name}, {"device", one.device}, {"counter", one.counter}});
  }
  return {{"format", kFormat},
          {"node", header.node},
          {"interval_seconds", header.interval_seconds},
          {"clock_offset_ms", header.clock_offset_ms},
          {"facts", header.facts},
          {"series", series}};
}

std::optional<SampleHeader> decode_header(std::string_view text) try {
  const Json json = Json::parse(text);
  if (json.at("format") != kFormat) return std::nullopt;
  SampleHeader header{.node = json.at("node"),
                      .interval_seconds = json.at("interval_seconds"),
                      .clock_offset_ms = json.at("clock_offset_ms"),
                      .facts = json.at("facts")};
  for (const Json& one : json.at("series")) {
    header.series.push_back({one.at("name"), one.at("device"), "", one.at("counter")});
  }
  return header;
} catch (const Json::exception&) {
  return std::nullopt;
}

bool decode_sample(std::string_view line, size_t series, Sample& sample) {
  const auto fields = split(line, ',');
  const std::optional<int64_t> time_ms = parse_integer(fields.front());
  if (!time_ms || fields.size() != series + 1) return false;
  sample.time_ms = *time_ms;
  sample.readings.resize(series);
  for (size_t i = 0; i < series; ++i) sample.readings[i] = parse_number(fields[i + 1]);
  return true;
}

}  // namespace

SampleWriter::SampleWriter(const Path& path, const SampleHeader& header)
    : file_(File::open_to_append(path)) {
  // An earlier monitor may have died in mid-line. The extra fields keep that line from passing as
  // a sample, and the line feed keeps it apart from the header.
  if (fs::file_size(path) > 0) file_.write(std::string(header.series.size() + 1, ',') + '\n');
  file_.write(fmt::format("#{}\n", to_one_line(encode(header))));
}

void SampleWriter::append(const Sample& sample) const {
  std::string line = std::to_string(sample.time_ms);
  for (const Reading& reading : sample.readings) {
    line += reading ? fmt::format(",{:.13g}", *reading) : ",";
  }
  file_.write(line + '\n');
}

void read_samples(const Path& path, const std::function<void(const SampleHeader&)>& on_header,
                  const std::function<void(const Sample&)>& on_sample) {
  std::optional<SampleHeader> header;
  Sample sample;
  for (LineReader reader(path); const auto line = reader.next();) {
    if (!reader.line_ended()) continue;
    if (line->starts_with('#')) {
      header = decode_header(line->substr(1));
      if (header) on_header(*header);
    } else if (header && decode_sample(*line, header->series.size(), sample)) {
      on_sample(sample);
    }
  }
}

}  // namespace mlbench::telemetry
