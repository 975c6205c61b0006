#pragma once

#include <span>
#include <string>
#include <string_view>

#include "support/text.h"

namespace mlbench {

enum class ValueType {
  kText,
  kInteger,
  kNumber,
  kPercentage,  ///< With its sign, so that 5 and 0.05 cannot be confused.
  kBoolean,
  kChoice,
  kTime,     ///< In Slurm's grammar.
  kPath,     ///< Relative to the file that sets it.
  kCommand,  ///< A list: a program and its arguments.
  kImage,    ///< A path, or a name in a registry.
  kList,     ///< One item may stand alone.
  kMounts,   ///< A list whose items each start with a path.
  kAny,      ///< Text or a list, which only the workload interprets.
};

struct KeySpec {
  std::string_view key;  ///< A '*' stands for any name, as in "env.*".
  ValueType type = ValueType::kText;
  std::string_view fallback;  ///< Empty: none.
  double minimum = 0;
  double maximum = 0;
  std::string_view choices;  ///< Separated by spaces.

  bool takes_list() const {
    return type == ValueType::kCommand || type == ValueType::kList || type == ValueType::kMounts;
  }
};

/// Every key that a system, a benchmark or `--set` may give a value.
std::span<const KeySpec> schema();

/// Null for a key that the schema does not have.
const KeySpec* find_key(std::string_view key);

/// Whether keys continue below this one, as they do below "slurm".
bool is_section(std::string_view key);

/// For a key such as "checks.metrics.rate", which has a user's name in it: the keys below it.
Strings keys_below_name(std::string_view key);

/// The keys whose files `data.stage_to` copies.
const Strings& data_keys();

/// The keys and sections that a user might have meant.
Strings key_names();

/// 0.05 for "5%". Nothing if it is negative.
std::optional<double> parse_percentage(std::string_view text);

/// What a key takes, if `text` is not that: "a whole number from 1 to 9". Otherwise empty.
std::string unmet_expectation(const KeySpec& spec, std::string_view text);

}  // namespace mlbench
