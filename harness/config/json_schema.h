#pragma once

#include <string>
#include <string_view>

namespace mlbench {

/// A JSON Schema for editors, of a "system", "benchmark" or "suite" file. Throws InputError.
std::string json_schema(std::string_view kind);

}  // namespace mlbench
