#include "harness/cli/commands.h"
#include "harness/cli/common_options.h"
#include "harness/config/json_schema.h"
#include "support/error.h"

namespace mlbench::cli {
namespace {

struct SchemaOptions {
  std::string kind;
  std::string output;
};

int schema_command(const SchemaOptions& options) {
  const std::string text = json_schema(options.kind);
  if (options.output.empty()) {
    fmt::print("{}", text);
  } else {
    write_atomically(options.output, text);
  }
  return 0;
}

}  // namespace

void add_schema(CommandLine& mlbench) {
  CommandLine command =
      mlbench.add_subcommand("schema", "Print the JSON Schema of a kind of YAML file, for editors",
                             {"mlbench schema system -o system.json"});
  SchemaOptions& options = bind_action(command, schema_command);
  command.add_option("KIND", options.kind, "system, benchmark or suite");
  command.require("KIND");
  command.add_option("-o,--output FILE", options.output, "Write it here");
}

}  // namespace mlbench::cli
