#include "harness/cli/commands.h"

namespace mlbench::cli {

void add_serve(CommandLine& /*mlbench*/) {}

}  // namespace mlbench::cli
