#pragma once

#include "support/text.h"

namespace mlbench::cli {

/// Becomes another of our programs, so that signals reach it and its exit code is ours.
[[noreturn]] void become(const std::string& program, Strings arguments);

}  // namespace mlbench::cli
