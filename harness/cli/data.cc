#include <unistd.h>

#include "harness/cli/commands.h"
#include "support/error.h"
#include "support/files.h"

namespace mlbench::cli {
namespace {

/// This process's own, from the program's name on.
Strings own_arguments() {
  const std::string text = try_read_file("/proc/self/cmdline").value_or("");
  const std::vector<std::string_view> words = split(text, '\0');
  return {words.begin(), words.end() - 1};
}

/// Becomes that program, so that signals reach it and its exit code is ours.
[[noreturn]] void execute_data_program(Strings arguments) {
  const Path program = program_folder() / "mlbench-data";
  std::vector<char*> argv;
  for (std::string& argument : arguments) argv.push_back(argument.data());
  argv.front() = const_cast<char*>(program.c_str());
  argv.push_back(nullptr);
  execv(program.c_str(), argv.data());
  throw Error("cannot start {}: {}", program.string(), errno_text());
}

}  // namespace

/// The options and the help are those of mlbench-data, so they go there before anything is parsed.
void add_data(CommandLine& mlbench) {
  const Strings arguments = own_arguments();
  if (arguments.size() > 1 && arguments[1] == "data") {
    execute_data_program({arguments.begin() + 1, arguments.end()});
  }
  mlbench.add_subcommand("data", "Convert, generate or inspect Criteo data for the DLRM", {});
}

}  // namespace mlbench::cli
