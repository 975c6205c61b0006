#include "harness/mlperf/rules.h"

#include <fmt/core.h>

#include "harness/config/yaml.h"
#include "harness/mlperf/ruleset.h"

namespace mlbench::mlperf {
namespace {

int count_in(const YamlNode& benchmark, std::string_view key) {
  const YamlNode* value = benchmark.find(key);
  const int64_t count = value != nullptr ? parse_integer(value->text).value_or(-1) : -1;
  if (count < 0 || count > 1'000'000)
    fail_at(benchmark.origin, fmt::format("'{}' needs a count of '{}'", benchmark.key, key));
  return static_cast<int>(count);
}

}  // namespace

ScoringRules load_scoring_rules(const SearchPath& search) {
  std::map<std::string, double> init_minutes;
  for (const auto& [name, division] : load_ruleset(kDefaultRuleset, search).divisions) {
    init_minutes[name] = division.init_minutes;
  }
  ScoringRules rules;
  for (const YamlNode& benchmark : load_yaml(search.find("rule", "scoring")).children) {
    const ScoringRule rule{count_in(benchmark, "runs"), count_in(benchmark, "dropped"),
                           init_minutes};
    if (rule.runs <= 2 * rule.dropped) fail_at(benchmark.origin, "every run would be dropped");
    rules[benchmark.key] = rule;
  }
  return rules;
}

}  // namespace mlbench::mlperf
