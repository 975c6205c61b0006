#include "harness/cli/commands.h"

namespace mlbench::cli {

void add_data(CommandLine& /*mlbench*/) {}

}  // namespace mlbench::cli
