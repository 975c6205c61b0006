#pragma once

#include <functional>
#include <string>
#include <vector>

#include "support/files.h"
#include "support/text.h"

namespace mlbench {

struct OptionDescription {
  Strings flags;            ///< "-f" and "--follow". None for a positional argument.
  std::string placeholder;  ///< "DIR", or a positional argument's name. Empty for a flag.
  std::string help;
  bool required = false;
  bool repeats = false;
};

/// What a command line knows of itself, from which its manual and its completion are made.
struct CommandDescription {
  Strings words;  ///< "mlbench", "db", "rebuild"
  std::string summary;
  Strings examples;
  std::vector<OptionDescription> options;
  std::vector<CommandDescription> commands;
};

/// Writes a page for the command and one for each below it, such as mlbench-db-rebuild.1.
void write_man_pages(const CommandDescription& command, const Path& folder);

/// The values that an option might take, given the words that were typed before it.
using ValueCompleter =
    std::function<Strings(const OptionDescription& option, const Strings& typed)>;

/// What the last of the words after the program's name could become.
Strings complete(const CommandDescription& program, Strings words, const ValueCompleter& values);

}  // namespace mlbench
