#pragma once

#include <map>
#include <optional>
#include <string>

#include "harness/config/search_path.h"
#include "mllog/value.h"

namespace mlbench::mlperf {

/// What a value must be. With nothing set, anything will do.
struct ValueRule {
  Strings one_of;  ///< Compared as numbers where they are numbers.
  std::string is;  ///< "named", "number" or "whole".
  std::optional<double> above;
  std::optional<double> at_least;
  std::optional<double> below;
  std::optional<double> at_most;

  bool accepts(const mllog::Value& value) const;
  /// What it accepts: "at least 0.8 and at most 1".
  std::string describe() const;
};

struct MetadataRule {
  ValueRule value;
  std::string with;  ///< A field that must accompany this one.
};

/// docs/mlperf.md describes the fields.
struct KeyRule {
  enum class Count { kAny, kOnce, kSome };

  Count count = Count::kAny;
  std::string alternative;
  std::string after;
  Strings before;
  ValueRule value;
  std::string plus;  ///< An earlier key whose value is added before `value` applies.
  std::optional<ValueRule> target;
  std::map<std::string, MetadataRule> metadata;  ///< At least one of these fields is needed.
  std::string warning;
};

using KeyRules = std::map<std::string, KeyRule, std::less<>>;

/// The compliance rules of one round, from rules/<version>.yaml.
struct Ruleset {
  struct Division {
    double init_minutes = 0;
    KeyRules keys;
  };
  struct Benchmark {
    std::string progress;  ///< The field of `eval_accuracy` that the convergence check uses.
    std::map<std::string, KeyRules> divisions;
  };

  std::string version;
  KeyRules keys;
  std::map<std::string, Division> divisions;
  std::map<std::string, Benchmark> benchmarks;

  /// The common rules, overruled by the division's and then the benchmark's, where those are known.
  KeyRules keys_for(const std::string& division, const std::string& benchmark) const;
};

inline constexpr const char* kDefaultRuleset = "6.0.0";

/// Throws InputError at the place of whatever is wrong in the file.
Ruleset load_ruleset(const std::string& name, const SearchPath& search);

}  // namespace mlbench::mlperf
