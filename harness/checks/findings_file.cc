#include "harness/checks/findings_file.h"

#include "support/json.h"

namespace mlbench::checks {
namespace {

Json with_place(Json json, const Place& place) {
  if (!place.node.empty()) json["node"] = place.node;
  if (place.is_link()) json["peer"] = place.peer;
  if (place.gpu) json["gpu"] = *place.gpu;
  return json;
}

Json encode(const Check& check) {
  Json json = {
      {"kind", check.kind},     {"name", check.name},     {"outcome", word_for(check.outcome)},
      {"detail", check.detail}, {"source", check.source}, {"places", check.places}};
  if (check.trial) json["trial"] = *check.trial;
  return with_place(std::move(json), check.place);
}

Json encode(const Measurement& metric) {
  return with_place({{"name", metric.name},
                     {"value", metric.value},
                     {"unit", metric.unit},
                     {"better", word_for(metric.better)}},
                    metric.place);
}

Json encode(const Fact& fact) {
  return with_place({{"name", fact.name}, {"value", fact.value}}, fact.place);
}

/// An item a line: a large job has tens of thousands, and people search them with grep.
template <typename Item>
std::string encode_all(const std::vector<Item>& items) {
  Strings lines;
  for (const Item& item : items) lines.push_back("\n  " + to_one_line(encode(item)));
  return fmt::format("[{}\n]", join(lines, ","));
}

Place decode_place(const Json& json) {
  return {json.value("node", ""), json.value("peer", ""),
          json.value("gpu", Json()).get<std::optional<int>>()};
}

Outcome outcome_from(const std::string& word) {
  if (word == word_for(Outcome::kPassed)) return Outcome::kPassed;
  return word == word_for(Outcome::kSkipped) ? Outcome::kSkipped : Outcome::kFailed;
}

Findings decode(const Json& json) {
  Findings findings;
  for (const Json& check : json.at("checks")) {
    findings.checks.push_back({check.at("kind"), check.at("name"),
                               outcome_from(check.at("outcome")), decode_place(check),
                               check.at("detail"), check.at("source"), check.at("places")});
  }
  for (const Json& metric : json.at("metrics")) {
    findings.metrics.push_back({metric.at("name"), metric.at("value"), metric.at("unit"),
                                better_from(metric.value("better", "")), decode_place(metric)});
  }
  for (const Json& fact : json.at("facts")) {
    findings.facts.push_back({fact.at("name"), fact.at("value"), decode_place(fact)});
  }
  return findings;
}

}  // namespace

std::string findings_to_json(const Findings& findings) {
  return fmt::format("{{\"checks\": {}, \"metrics\": {}, \"facts\": {}}}\n",
                     encode_all(findings.checks), encode_all(findings.metrics),
                     encode_all(findings.facts));
}

Findings read_findings(const Path& file) {
  return fs::exists(file) ? decode_json_file(file, decode) : Findings();
}

void write_findings(const Path& file, const Findings& findings) {
  std::error_code told_by_the_write;
  fs::create_directory(file.parent_path(), told_by_the_write);
  write_atomically(file, findings_to_json(findings));
}

}  // namespace mlbench::checks
