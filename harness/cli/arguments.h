#pragma once

// What people type beside the grammar that the parser knows.

#include "support/text.h"

namespace mlbench::cli {

/// The arguments with the command first: `--results` and `--json` move behind it, and `help
/// COMMAND` becomes `COMMAND --help`.
Strings with_command_first(Strings arguments);

/// For the parser's complaint about a word that other tools would take, what to type here, as a
/// line to add. Otherwise empty.
std::string advice_on(std::string_view complaint, const Strings& arguments);

}  // namespace mlbench::cli
