#include "harness/mlperf/submission_keys.h"

#include "harness/config/document.h"
#include "harness/config/schema.h"
#include "support/error.h"

namespace mlbench::mlperf {

SubmissionKeys::SubmissionKeys(const std::string& system, const Strings& assignments) {
  Settings settings;
  if (!system.empty()) {
    Document document = load_document("system", system, SearchPath::standard());
    system_name_ = document.name;
    settings = std::move(document.settings);
  }
  for (const std::string& assignment : assignments) {
    if (!assignment.starts_with("mlperf.") || assignment.starts_with("mlperf.benchmark=")) {
      throw InputError(
          "--set {}: this command takes mlperf.submitter, .system_name, .division, .ruleset and "
          ".description",
          assignment);
    }
    settings.overlay(parse_assignment(assignment, {"--set"}, settings));
  }
  for (const std::string& key : settings.keys_in("mlperf")) {
    const Origin& origin = settings.find(key)->origin;
    std::string value = settings.text(key);
    if (value.empty()) continue;
    const std::string expected = unmet_expectation(*find_key(key), value);
    if (!expected.empty()) {
      fail_at(origin, fmt::format("'{}' takes {}, not '{}'", key, expected, value));
    }
    if (find_key(key)->type == ValueType::kPath) {
      value = fs::absolute(Path(origin.in_file() ? origin.source : "").parent_path() / value);
    }
    values_[key.substr(key.find('.') + 1)] = value;
  }
}

std::string SubmissionKeys::text(std::string_view key, const std::string& fallback) const {
  const auto found = values_.find(key);
  return found != values_.end() ? found->second : fallback;
}

}  // namespace mlbench::mlperf
