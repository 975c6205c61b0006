#pragma once

// Each throws InputError, naming the option.

#include <string_view>

#include "support/text.h"

namespace mlbench {

void expect_range(std::string_view name, double value, double least, double most);
void expect_choice(std::string_view name, const std::string& value, const Strings& choices);

/// The distinct words of a list that is separated by commas. There must be one, and each must be
/// among the choices.
Strings expect_choices(std::string_view name, std::string_view list, const Strings& choices);

}  // namespace mlbench
