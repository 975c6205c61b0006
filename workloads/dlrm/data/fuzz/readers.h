#pragma once

// What the fuzz targets share. Readers may throw InputError and nothing else, and whatever they
// deliver must be valid.

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace mlbench::dlrm::fuzz {

/// Separates the contents of a target's files in its input.
inline constexpr std::string_view kNextFile = "\n--next file--\n";

/// Deals the input to files of these names in a folder, then opens `path` there for a small model,
/// one-hot or multi-hot, and reads every sample.
void open_as(std::string_view input, std::initializer_list<const char*> files, const char* path);

/// Requires the text parser's fast path to give just what its plain one gives.
void compare_text_paths(std::string_view input);

inline std::string_view text_of(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

}  // namespace mlbench::dlrm::fuzz
