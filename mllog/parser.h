#pragma once

#include <optional>
#include <string_view>

#include "mllog/record.h"
#include "support/error.h"

namespace mlbench::mllog {

class BrokenRecord : public InputError {
 public:
  using InputError::InputError;
};

/// The record in a line of a log, if it has one. Text before the token is ignored.
/// Throws BrokenRecord when what follows the token is no record.
std::optional<Record> parse_line(std::string_view line);

}  // namespace mlbench::mllog
