#pragma once

// Heavy to compile: include this in source files only, and in few.
#include <nlohmann/json.hpp>

#include <optional>
#include <string>

#include "support/error.h"
#include "support/files.h"

/// An absent value is `null`.
template <typename T>
struct nlohmann::adl_serializer<std::optional<T>> {
  template <typename Json>
  static void to_json(Json& json, const std::optional<T>& value) {
    json = value ? Json(*value) : Json(nullptr);
  }
  template <typename Json>
  static void from_json(const Json& json, std::optional<T>& value) {
    value = json.is_null() ? std::nullopt : std::optional<T>(json.template get<T>());
  }
};

namespace mlbench {

using Json = nlohmann::ordered_json;

/// Both replace bytes that are not UTF-8. The indented form ends with a line feed.
std::string to_indented_text(const Json& json);
std::string to_one_line(const Json& json);

/// Throws InputError, naming `source`.
Json parse_json(std::string_view text, std::string_view source);

/// Returns `decode(json)` for a file's content. A missing or mistyped member names the file.
template <typename Decode>
auto decode_json_file(const Path& path, Decode decode) {
  try {
    return decode(parse_json(read_file(path), path.string()));
  } catch (const Json::exception& error) {
    throw InputError("{} is damaged: {}", path.string(), error.what());
  }
}

}  // namespace mlbench
