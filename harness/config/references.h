#pragma once

#include <map>
#include <string>
#include <string_view>

#include "harness/config/settings.h"

namespace mlbench {

/// What is known only once a trial starts: "trial.index", "trial.seed" and "run.dir".
using TrialVariables = std::map<std::string, std::string, std::less<>>;

/// Each variable stands for itself, as in "${trial.seed}".
const TrialVariables& placeholder_variables();

struct Expansion {
  Strings items;
  bool uses_variables = false;
  size_t bytes_read = 0;  ///< In the value and all that it refers to.
};

/// A key's value with each `${...}` replaced and each `$${` turned into `${`. Text that a reference
/// brings in is not scanned again. An item that is only a reference to a list becomes its items.
/// Throws InputError, at the value's origin, for an unknown key or a cycle.
Expansion expand(const Settings& settings, std::string_view key, const TrialVariables& variables);

/// One item of a key by itself, with the placeholder variables.
Strings expand_item(const Settings& settings, std::string_view key, const std::string& item);

/// Text that expands to exactly `literal`.
std::string escape_references(std::string_view literal);

/// A list that expands to exactly `items`.
Setting literal_list(Strings items);

}  // namespace mlbench
